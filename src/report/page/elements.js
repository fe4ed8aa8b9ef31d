// The parts that views are built from. Data reaches the document only as text nodes and attribute values.

// Cool colours are for stages and workloads. Warm ones are kept for waits and failures.
const PALETTE = ['#3b7dc4', '#2a9d8f', '#8f6bc2', '#7a9a3a', '#4aaed1', '#c26bab', '#5c66b8', '#6f8f8a'];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'tip') {
      element.onpointermove = (event) => showTip(event, value);
      element.onpointerleave = hideTip;
    } else {
      element.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const code = (text) => html('code', {}, text);
const card = (...children) => html('div', {class: 'card'}, children);
const scrollingCard = (...children) => html('div', {class: 'card scroll', tabindex: 0}, children);
const swatch = (colour) => html('i', {class: 'swatch', style: `background: ${colour}`});
const label = (x, y, text, anchor = 'start') => svg('text', {x, y, 'text-anchor': anchor}, text);
const gridLine = (x1, y1, x2, y2) => svg('line', {class: 'grid', x1, y1, x2, y2});

const chart = (width, height, description, ...children) =>
  svg('svg', {class: 'fluid', viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': description}, children);

const section = (title, note, ...children) =>
  html('section', {}, html('h2', {}, title), html('p', {class: 'soft'}, note), children);

const masthead = (subject, started) =>
  html('div', {class: 'masthead'}, html('b', {}, 'faro'), html('code', {title: subject}, subject),
       started.replace('T', ' ').replace('Z', ' UTC'));

const table = (headings, rows) =>
  html('table', {}, html('tr', {}, headings.map((heading) => html('th', {}, heading))),
       rows.map((cells) => html('tr', {}, cells.map((cell) => html('td', {}, cell)))));

/** Of parts with a `colour` and a `name`. */
const legend = (parts) =>
  html('div', {class: 'legend'}, parts.map((part) => html('span', {}, swatch(part.colour), part.name)));

/** Of parts that also have an `amount`. */
function stackedBar(parts) {
  const total = sum(parts, (part) => part.amount);
  const piece = (part) =>
    html('div', {style: `flex: ${ratio(part.amount, total)}; background: ${part.colour}`, tip: part.name});
  return html('div', {class: 'stack'}, parts.filter((part) => part.amount > 0).map(piece));
}

function showTip(event, text) {
  const tip = document.getElementById('tip');
  tip.textContent = text;
  tip.hidden = false;
  const beside = (at, size, room) => `${at + size + 24 > room ? Math.max(at - size - 12, 0) : at + 12}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

function hideTip() {
  document.getElementById('tip').hidden = true;
}
