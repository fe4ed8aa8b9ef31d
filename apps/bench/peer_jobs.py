"""The inputs and jobs of peers.py, in each engine's language."""

from dataclasses import dataclass

CORES = 2


def draw(salt: int, count: object) -> str:
    """SQL for a number under `count`, which depends on the row's `column1`."""
    return f"cast(hash(column1, {salt}) % {count} as bigint)"


def inputs(rows: int) -> dict[str, tuple[int, str]]:
    """Each file's rows, and its select list. A TSV file has no header."""
    trips = f"""column1 as trip, date '2019-01-01' + cast({draw(1, 2000)} as int) as day,
        to_timestamp(1546300800 + 86400 * {draw(1, 2000)} + {draw(2, 86400)}) as began,
        if({draw(3, 40)} = 0, null, {draw(4, rows // 10)}) as rider,
        if({draw(5, 10)} = 0, 0, {draw(6, rows // 100)}) as car,
        cast(1 + {draw(7, 6)} as int) as seats, cast({draw(8, 40000)} / 100 as decimal(10, 2)) as fare,
        {draw(9, 4000)} / 32 as distance, 'plan ' || {draw(10, 4)} as tariff,
        'https://fleet' || {draw(11, 400)} || '.example/r/' || {draw(12, 10**11)} as receipt"""
    return {
        "trips.parquet": (rows, trips),
        "trips.csv": (rows // 3, trips),
        "riders.parquet": (
            rows // 10,
            f"column1 - 1 as rider, 'Rider ' || {draw(13, rows // 50)} as name, {draw(14, 200)} as town",
        ),
        "cars.parquet": (rows // 100, f"column1 - 1 as car, {draw(15, 50)} as model, {draw(16, 90)} as fee"),
        "towns.parquet": (200, "column1 - 1 as town, 'region ' || column1 % 10 as region"),
        "models.parquet": (50, "column1 - 1 as model, 'maker ' || column1 % 5 as maker"),
        "lines.tsv": (rows * 2 // 3, "repeat(md5(cast(column1 as text)), 3) as a"),
        "intervals.tsv": (
            rows,
            f"'chr' || (1 + {draw(21, 24)}) as a, {draw(22, 10**8)} as b, {draw(22, 10**8)} + {draw(23, 999)} as c, "
            "'r' || column1 as d",
        ),
        "events.tsv": (rows, f"'user' || {draw(17, rows // 3)} as a, {draw(18, 1000)} as b, {draw(19, 10**15)} as c"),
        "users.tsv": (rows // 3, f"'user' || (column1 - 1) as a, {draw(20, 10**15)} as b"),
    }


@dataclass(frozen=True)
class TableJob:
    query: str
    # The result's columns, in types on which the engines agree.
    cells: str
    directories: str = ""
    is_ordered: bool = False


@dataclass(frozen=True)
class TextJob:
    command: str
    # These name an input without its .tsv, and its columns a, b, c and d.
    duckdb: str
    polars: str
    gnu: str
    is_ordered: bool = False


TRIP = "trip, day, cast(began as timestamp), rider, car, seats, cast(fare as decimal(18, 2)), distance, tariff, receipt"
SORT = f"LC_ALL=C sort -S 512M --parallel={CORES} -T . -t $'\\t'"
JOBS: dict[str, TableJob | TextJob] = {
    "scan": TableJob(
        "select tariff, seats, count(*) as n, sum(fare * seats) as takings from trips "
        "where day < date '2024-01-01' and receipt like '%fleet1%' group by tariff, seats",
        "tariff, seats, n, takings",
    ),
    "convert": TableJob("select * from export", TRIP),
    "rollup": TableJob(
        "select rider, car, count(*) as n, sum(fare) as paid, max(day) as latest from trips group by rider, car",
        "rider, car, n, paid, latest",
    ),
    "star": TableJob(
        "select name, model, count(*) as n, sum(fare - fee) as margin from trips "
        "join riders using (rider) join cars using (car) where town >= 30 group by name, model",
        "name, model, n, margin",
    ),
    "snowflake": TableJob(
        "select seats, count(*) as n from trips join riders using (rider) join cars using (car) "
        "join towns using (town) join models using (model) "
        "where region = 'region 3' and maker = 'maker 1' group by seats",
        "seats, n",
    ),
    "top3": TableJob(
        "select trip, rider, receipt from (select trip, rider, receipt, row_number() over "
        "(partition by rider order by fare desc, trip desc) as place from trips) as ranked where place <= 3",
        "trip, rider, receipt",
    ),
    "order": TableJob("select * from trips order by car, began, trip", TRIP, is_ordered=True),
    "split": TableJob("select * from trips", TRIP, directories="day"),
    "sort": TextJob("sort lines.tsv", "from lines order by a", "lines.sort('a')", f"{SORT} lines.tsv", is_ordered=True),
    "keysort": TextJob(
        "sort -k1,1 -k2,2n -k4,4 intervals.tsv",
        "from intervals order by a, b, d",
        "intervals.sort('a', 'b', 'd')",
        f"{SORT} -k1,1 -k2,2n -k4,4 intervals.tsv",
        is_ordered=True,
    ),
    "wordcount": TextJob(
        "wordcount words.tsv",
        "select word, count(*) from (select unnest(string_split(a, ' ')) as word from words) group by 1",
        "words.select(pl.col('a').str.split(' ')).explode('a').group_by('a').len()",
        f"tr ' ' '\\n' <words.tsv | {SORT} | uniq -c | awk -v OFS='\\t' '{{ print $2, $1 }}'",
    ),
    "group": TextJob(
        "group -g 1 --agg count --agg sum:2 events.tsv",
        "select a, count(*), sum(b) from events group by 1",
        "events.group_by('a').agg(pl.len(), pl.sum('b'))",
        f"{SORT} -k1,1 events.tsv | awk -v OFS='\\t' "
        "'$1 != key { if (n) print key, n, sum; key = $1; n = sum = 0 } { n++; sum += $2 } END { print key, n, sum }'",
    ),
    "join": TextJob(
        "join -j 1 events.tsv users.tsv",
        "select events.*, users.b from events join users using (a)",
        "events.join(users, on='a')",
        f"LC_ALL=C join -t $'\\t' <({SORT} -k1,1 events.tsv) <({SORT} -k1,1 users.tsv)",
    ),
    "shuffle": TextJob(
        "shuffle --seed 1 lines.tsv",
        "from lines order by random()",
        "lines.select(pl.col('a').shuffle(1))",
        "shuf lines.tsv",
    ),
}
TABLES = {name: f"{name}.parquet" for name in ("trips", "riders", "cars", "towns", "models")} | {"export": "trips.csv"}
# The columns of each text input.
TEXTS = {"lines": "a", "intervals": "abcd", "words": "a", "events": "abc", "users": "ab"}
