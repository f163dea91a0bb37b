// Opens the panel that the address names, and brings back its place when the reader returns to it.

const PANELS = new Map([
  ["film", filmPanel],
  ["concept", conceptPanel],
  ["taxonomy", taxonomyPanel],
  ["list", listPanel],
  ["with", termPanel],
  ["search", searchPanel],
]);
const detail = byId("detail");
const pageTitle = document.title;
// How the reader left each entry of the history, by its `id`. The entry itself holds the address of its panel,
// which thus outlasts a reload.
const visits = new Map();
let visit;

// The kind, the name and the rest of a panel's address; null for the address of a section.
function parsed(hash) {
  const [kind, name, ...rest] = hash.slice(1).split("/").map(decoded);
  return PANELS.has(kind) && name !== undefined ? [kind, name, rest.join("/")] : null;
}

async function panelAt(hash) {
  const [kind, name, rest] = parsed(hash) ?? [];
  const found = await (kind ? PANELS.get(kind)(name, rest) : homePanel());
  const body = note(`This report holds nothing at ${decoded(hash)}. The address may be from another report.`);
  return found ?? { kind: "Address", title: "Not found", body };
}

function draw({ kind, title, body }) {
  const heading = Object.assign(element("h3", title), { id: "heading" });
  detail.replaceChildren(element("div", element("p.kind", kind), heading, body));
  detail.scrollTop = 0;
}

function remember() {
  if (!visit?.drawn) return;
  visit.scroll = [scrollY, detail.scrollTop];
  visit.lists = [...detail.querySelectorAll(".long")].map((list) => list.save());
  visit.folds = [...detail.querySelectorAll("details")].map((fold) => fold.open);
}

function restore({ scroll, lists, folds }) {
  detail.querySelectorAll(".long").forEach((list, at) => list.restore(lists[at]));
  detail.querySelectorAll("details").forEach((fold, at) => (fold.open = folds[at]));
  scrollTo(0, scroll[0]);
  detail.scrollTop = scroll[1];
}

// The tree and the tabs keep the focus while they are in use. Otherwise the reader moves on to the panel.
function goToPanel() {
  const browsing = document.activeElement.matches("#tree a, #tabs a");
  const stacked = detail.offsetTop > tree.offsetTop;
  const withTree = !stacked || browsing || /^#(concept|taxonomy)\//.test(location.hash);
  if (stacked || !browsing) (withTree ? byId("taxonomy") : detail).scrollIntoView();
  if (!browsing) detail.focus({ preventScroll: true });
}

async function route() {
  const isPanel = parsed(location.hash) !== null;
  if (!history.state) {
    // A section's address leaves the panel as it is.
    const hash = isPanel ? location.hash : location.hash && (visit?.hash ?? "");
    history.replaceState({ id: Math.random(), hash }, "");
  }
  const returning = visits.get(history.state.id);
  const current = returning ?? { hash: history.state.hash };
  visits.set(history.state.id, current);
  const isSame = visit?.drawn && visit.hash === current.hash && !returning;
  visit = current;
  if (!isSame) {
    current.drawn = false;
    detail.setAttribute("aria-busy", true);
    await ready;
    const panel = await panelAt(current.hash);
    if (visit !== current) return;
    draw(panel);
    followPanel(panel);
    document.title = current.hash ? `${panel.title} · ${pageTitle}` : pageTitle;
  }
  current.drawn = true;
  detail.setAttribute("aria-busy", false);
  if (returning?.scroll) restore(returning);
  else if (isPanel) goToPanel();
  else byId(location.hash.slice(1))?.scrollIntoView();
}

const ready = loadIndex();
ready.catch(() => {
  const advice =
    "The file was cut short or changed, or this browser is older than 2023. The sections below still hold.";
  draw({ kind: "Error", title: "The films and concepts could not be read", body: note(advice) });
});

// By the time of a hashchange the browser has already scrolled, so the place is noted at each click.
document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#']");
  if (!target || event.defaultPrevented) return;
  remember();
  if (target.hash === location.hash && parsed(target.hash)) goToPanel();
});
addEventListener("hashchange", route);
route();
