#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/faro.hpp"
#include "ordering/order_options.hpp"

namespace faro::tool {
namespace {

class SortCommand final : public DataCommand {
  Options own_options() override { return order_.options(); }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    context.read_records(inputs(operands), Format::lines())
        .sort_by(
            [order = order_.line_order()](const Record& line, KeyWriter& key) { order.write_key(line.bytes(), key); },
            {.unique = order_.is_unique()})
        .write_records(output(), write_options());
  }

  OrderOptions order_;
};

}  // namespace

CommandSpec sort_command() {
  return {
      "sort",
      "[INPUT]...",
      "sort lines, as LC_ALL=C sort does",
      {{"mpirun -np 4 faro sort -k1,1 -k2,2n reads.bed.gz --memory 1G -o sorted/", "sort intervals, 1 GiB to a rank"},
       {"faro sort -u list.txt -o list.txt", "sort a file in place, and drop repeated lines"},
       {"faro sort -t, -k3,3nr sales.txt | head", "the rows with the highest third field"}},
      "Order is by bytes, whatever the locale. An INPUT is a file, a directory or - (the default); gzip and zstd\n"
      "are decoded. KEYDEF is F[.C][FLAGS][,F[.C][FLAGS]]: from field F, character C, to field F, character C,\n"
      "counted from 1. Without an end, the key runs to the end of the line. FLAGS replace the global b, n and r.",
      make_command<SortCommand>};
}

}  // namespace faro::tool
