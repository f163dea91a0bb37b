"use strict";
// Draws the taxonomy a page of rows at a time. Labels reach the document as text nodes only.
const PAGE = 50;
const data = JSON.parse(document.getElementById("data").textContent);
const [tabs, search, statusLine, tree, detail] = ["tabs", "search", "status", "tree", "detail"].map((id) =>
  document.getElementById(id),
);
let shown;

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

function button(className, text, action) {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const marks = (child, parent) =>
  shown.inferred.has(`${child} ${parent}`) ? [" ", element("span", "badge inferred", "inferred")] : [];

function prepare(taxonomy) {
  const children = taxonomy.parents.map(() => []);
  taxonomy.parents.forEach((parents, child) => parents.forEach((parent) => children[parent].push(child)));
  // Breadth first, so that following `above` gives a shortest way to a root.
  const above = new Map(taxonomy.roots.map((root) => [root, null]));
  for (const concept of above.keys()) {
    for (const child of children[concept]) if (!above.has(child)) above.set(child, concept);
  }
  const concepts = [...taxonomy.parents.keys()];
  const orphans = concepts.filter((concept) => !above.has(concept));
  const keys = taxonomy.labels.map(folded);
  return { ...taxonomy, children, above, concepts, orphans, keys, inferred: new Set(taxonomy.inferred) };
}

function fill(list, concepts, parent, size = PAGE) {
  list.append(...concepts.slice(0, size).map((concept) => row(concept, parent)));
  if (concepts.length <= size) return;
  const rest = concepts.slice(size);
  const more = element("li", "", button("more", `Show more (${number(rest.length)} left)`, () => {
    more.remove();
    fill(list, rest, parent, 4 * PAGE);
  }));
  list.append(more);
}

function branch(name, content, children, parent) {
  const toggle = element(children.length ? "button" : "span", "toggle");
  const item = element("li", "", element("div", "row", toggle, ...content));
  if (!children.length) return item;
  let list;
  item.setOpen = (open) => {
    if (open && !list) fill((list = item.appendChild(element("ul"))), children, parent);
    if (list) list.hidden = !open;
    toggle.setAttribute("aria-expanded", open);
  };
  item.setOpen(false);
  toggle.setAttribute("aria-label", `Below ${name}`);
  toggle.addEventListener("click", () => item.setOpen(!list || list.hidden));
  return item;
}

function row(concept, parent) {
  const label = button("label", shown.labels[concept], () => {
    item.setOpen?.(true);
    choose(concept, item);
  });
  const count = element("span", "count", number(shown.counts[concept]));
  const item = branch(shown.labels[concept], [label, ...marks(concept, parent), count], shown.children[concept], concept);
  return item;
}

function mostRated(concept) {
  const below = new Set([concept]);
  const films = new Set();
  for (const reached of below) {
    shown.films[reached].forEach((film) => films.add(film));
    shown.children[reached].forEach((child) => below.add(child));
  }
  return [...films].sort((a, b) => a - b).slice(0, data.listed);
}

function wayThrough(concept, parent) {
  const line = element("li", "", shown.labels[concept], ...marks(concept, parent));
  for (let step = parent; step !== null; step = shown.above.get(step) ?? null) {
    const at = step;
    line.prepend(button("link", shown.labels[at], () => choose(at)), ...marks(at, shown.above.get(at)), " › ");
  }
  return line;
}

function choose(concept, item) {
  tree.querySelector(".chosen")?.classList.remove("chosen");
  item?.firstChild.classList.add("chosen");
  const parents = shown.parents[concept];
  const films = mostRated(concept);
  const total = shown.counts[concept];
  detail.replaceChildren(element("h3", "", shown.labels[concept]), element("p", "quiet", shown.iris[concept]));
  if (parents.length) {
    const ways = parents.slice(0, PAGE).map((parent) => wayThrough(concept, parent));
    detail.append(element("h4", "", counted(parents.length, "parent")), element("ul", "", ...ways));
  } else if (!shown.above.has(concept)) {
    detail.append(element("p", "", "An orphan: it reaches no root, but still counts as a direct attribute."));
  }
  for (const [child, parent] of shown.cut) {
    if (child === concept) detail.append(element("p", "", `Its edge to ${parent} was cut to break a cycle.`));
  }
  detail.append(
    element("h4", "", counted(total, "film") + (total > films.length ? `, the ${films.length} most rated` : "")),
    element("ul", "", ...films.map((film) => element("li", "", data.titles[film]))),
  );
  detail.scrollTop = 0;
}

function draw() {
  const words = folded(search.value).split(/[\s_]+/).filter(Boolean);
  tree.replaceChildren();
  tree.scrollTop = 0;
  let first = shown.roots[0];
  if (words.length) {
    const found = shown.concepts.filter((concept) => words.every((word) => shown.keys[concept].includes(word)));
    statusLine.textContent = `${number(found.length)} of ${counted(shown.concepts.length, "concept")}`;
    fill(tree, found);
    first = found[0];
  } else {
    statusLine.textContent = counted(shown.concepts.length, "concept");
    fill(tree, shown.roots);
    // Open down to the first level that offers a choice.
    let item = tree.firstChild;
    for (let level = 0; item?.setOpen && level < 4; level++) {
      item.setOpen(true);
      item = item.lastChild.children.length < 4 ? item.lastChild.firstChild : null;
    }
    if (shown.orphans.length) {
      const name = `${counted(shown.orphans.length, "orphan")}, under no root`;
      tree.append(branch(name, [element("em", "", name)], shown.orphans));
    }
  }
  if (first === undefined) detail.replaceChildren(element("p", "quiet", "No concept matches."));
  else choose(first, tree.firstChild);
}

for (const taxonomy of data.taxonomies) {
  let prepared;
  const tab = tabs.appendChild(button("", taxonomy.name, () => {
    for (const other of tabs.children) other.setAttribute("aria-pressed", other === tab);
    shown = prepared ??= prepare(taxonomy);
    draw();
  }));
}
search?.addEventListener("input", draw);
tabs?.firstChild.click();
