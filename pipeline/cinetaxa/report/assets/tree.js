// The tree: a flat list of the rows that are open, each a link, with the keys of an ARIA tree view.

const ORPHANS = -1;
const tree = byId("tree");
let shown;

const childrenOf = (concept) => (concept === ORPHANS ? shown.orphanTops : (shown.children[concept] ?? []));
const isOpen = (row) => row.getAttribute("aria-expanded") === "true";

function blankRow(parentRow, ...content) {
  const row = element("a.row", element("span.toggle"), content);
  Object.assign(row, { parentRow, level: (parentRow?.level ?? 0) + 1, tabIndex: -1 });
  row.setAttribute("role", "treeitem");
  row.setAttribute("aria-level", row.level);
  row.style.setProperty("--level", row.level - 1);
  return row;
}

function conceptRow(concept, parentRow, siblings) {
  const row =
    concept === ORPHANS
      ? blankRow(parentRow, element("em.label", counted(shown.orphans.length, "orphan")))
      : blankRow(
          parentRow,
          element("span.label", shown.labels[concept]),
          shown.isInferred(concept, parentRow?.concept) && badge("inferred"),
          " ",
          element("span.count", number(shown.counts[concept])),
        );
  row.concept = concept;
  row.href = concept === ORPHANS ? address("list", shown.name, "orphans") : conceptAddress(shown, concept);
  row.setAttribute("aria-setsize", siblings.length);
  row.setAttribute("aria-posinset", siblings.indexOf(concept) + 1);
  if (childrenOf(concept).length) row.setAttribute("aria-expanded", false);
  return row;
}

// The rows of the first `size` concepts, and one that stands for the rest.
function pageOfRows(concepts, parentRow, siblings = concepts, size = PAGE) {
  const page = concepts.slice(0, size).map((concept) => conceptRow(concept, parentRow, siblings));
  if (concepts.length <= size) return page;
  const more = blankRow(parentRow, `Show more of ${number(siblings.length)}`);
  more.classList.add("more");
  return [...page, Object.assign(more, { rest: concepts.slice(size), siblings })];
}

function showMore(more) {
  const page = pageOfRows(more.rest, more.parentRow, more.siblings, 4 * PAGE);
  more.replaceWith(...page);
  focusRow(page[0]);
}

function setOpen(row, open) {
  if (!row.hasAttribute("aria-expanded") || open === isOpen(row)) return;
  row.setAttribute("aria-expanded", open);
  if (open) row.after(...pageOfRows(childrenOf(row.concept), row));
  else while (row.nextSibling?.level > row.level) row.nextSibling.remove();
}

// Tab enters the tree at one row only.
function setEntry(row) {
  for (const other of tree.querySelectorAll("[tabindex='0']")) other.tabIndex = -1;
  if (row) row.tabIndex = 0;
}

function focusRow(row) {
  if (!row) return;
  setEntry(row);
  row.focus();
}

function drawTree(taxonomy) {
  shown = taxonomy;
  taxonomies.forEach((each, at) => byId("tabs").children[at].setAttribute("aria-current", each === shown));
  tree.replaceChildren(...pageOfRows([...shown.roots, ...(shown.orphans.length ? [ORPHANS] : [])]));
  tree.scrollTop = 0;
  // Open down to the first level that offers a choice.
  for (let row = tree.firstChild, choice = shown.roots.length; row && choice < 4 && row.level < 5;) {
    setOpen(row, true);
    choice = childrenOf(row.concept).length;
    row = choice ? row.nextSibling : null;
  }
  setEntry(tree.firstChild);
}

// Opens the way down to a concept, and returns its row.
function reveal(concept) {
  const path = concept === ORPHANS ? [ORPHANS] : shown.path(concept);
  if (shown.orphans.includes(concept)) path.unshift(ORPHANS);
  let row;
  for (const step of path) {
    if (row) setOpen(row, true);
    const below = [...tree.children].filter((each) => each.parentRow === row);
    const [drawn, more] = [below.find((each) => each.concept === step), below.at(-1)];
    row = drawn ?? conceptRow(step, row, more.siblings);
    if (drawn) continue;
    more.before(row);
    more.rest = more.rest.filter((each) => each !== step);
    if (!more.rest.length) more.remove();
  }
  return row;
}

// Makes the tree show what the panel shows. A film's panel names no taxonomy, and leaves the branches as they are.
function followPanel({ taxonomy = shown ?? taxonomies[0], concept }) {
  if (taxonomy !== shown) drawTree(taxonomy);
  tree.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  if (concept === undefined) return;
  const drawn = [...tree.children].filter((row) => row.concept === concept);
  const row = drawn.find((each) => each.tabIndex === 0) ?? drawn[0] ?? reveal(concept);
  row.setAttribute("aria-selected", true);
  setOpen(row, true);
  setEntry(row);
  const top = row.offsetTop - tree.scrollTop;
  if (top < 0 || top + row.offsetHeight > tree.clientHeight)
    tree.scrollTop = row.offsetTop - tree.clientHeight / 3;
}

tree.addEventListener("click", (event) => {
  const row = event.target.closest(".row");
  if (!row) return;
  if (row.rest) return showMore(row);
  focusRow(row);
  if (!event.target.matches(".toggle") || !row.hasAttribute("aria-expanded")) return;
  event.preventDefault();
  setOpen(row, !isOpen(row));
});

tree.addEventListener("keydown", (event) => {
  const row = event.target.closest(".row");
  if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
  const startingWith = (letter) => {
    const all = [...tree.children];
    const onward = [...all.slice(all.indexOf(row) + 1), ...all];
    return onward.find((each) => searchKey(each.textContent).startsWith(searchKey(letter)));
  };
  const actions = {
    ArrowDown: () => focusRow(row.nextSibling),
    ArrowUp: () => focusRow(row.previousSibling),
    ArrowRight: () => (isOpen(row) ? focusRow(row.nextSibling) : setOpen(row, true)),
    ArrowLeft: () => (isOpen(row) ? setOpen(row, false) : focusRow(row.parentRow)),
    Home: () => focusRow(tree.firstChild),
    End: () => focusRow(tree.lastChild),
    Enter: () => row.click(),
    " ": () => row.click(),
  };
  const action = /^[\p{L}\d]$/u.test(event.key)
    ? () => focusRow(startingWith(event.key))
    : actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
