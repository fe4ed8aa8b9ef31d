// A tab for the benchmark results, if there are any, and one for each run.

function start({runs, benches}) {
  const views = runs.map((run) => ({name: commandOf(run), build: () => runView(run)}));
  if (benches.length > 0) views.unshift({name: 'Scaling', build: () => scalingView(benches)});
  const tabs = views.map((view) => html('button', {title: view.name}, view.name));
  const show = (chosen) => {
    tabs.forEach((tab, index) => tab.setAttribute('aria-pressed', index === chosen));
    document.title = `${views[chosen].name} · faro report`;
    document.getElementById('view').replaceChildren(html('div', {}, views[chosen].build()));
  };
  tabs.forEach((tab, index) => tab.addEventListener('click', () => show(index)));
  if (tabs.length > 1) document.getElementById('tabs').append(...tabs);
  show(0);
}

start(JSON.parse(document.getElementById('data').textContent));
