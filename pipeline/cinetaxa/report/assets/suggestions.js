// The search field, with the suggestions under it and their keys.

const SUGGESTIONS = 8;
const [field, suggestions] = [byId("search"), byId("suggestions")];
const activeOption = () => suggestions.querySelector("[aria-selected=true]");

function showSuggestions(open) {
  suggestions.hidden = !open;
  field.setAttribute("aria-expanded", open);
  if (!open) field.removeAttribute("aria-activedescendant");
}

function activate(option) {
  activeOption()?.setAttribute("aria-selected", false);
  option.setAttribute("aria-selected", true);
  option.scrollIntoView({ block: "nearest" });
  field.setAttribute("aria-activedescendant", option.id);
}

async function suggest() {
  await ready;
  const text = field.value.trim();
  // The address of a panel in someone else's copy of the file.
  const shared = text.match(/#.*/s)?.[0];
  const isShared = shared && parsed(shared);
  const found = text && !isShared ? await search(text) : [];
  if (text !== field.value.trim()) return;
  const matches = found.slice(0, SUGGESTIONS).map(describeMatch);
  const summary = found.length ? `All ${number(found.length)} matches` : "No film or concept matches";
  if (isShared) matches.push({ href: shared, text: "Open this address" });
  else if (found.length > SUGGESTIONS || !found.length)
    matches.push({ href: address("search", text), text: summary });
  const options = matches.map(({ href, text, kind }, at) => {
    const option = link(href, element("span.label", text), " ", element("span.count", kind));
    option.setAttribute("role", "option");
    return Object.assign(option, { id: `suggestion-${at}`, tabIndex: -1 });
  });
  suggestions.replaceChildren(...options);
  byId("status").textContent = text && !isShared ? `${number(found.length)} found` : "";
  showSuggestions(Boolean(text) && document.activeElement === field);
  if (!suggestions.hidden) activate(options[0]);
}

let suggesting;
for (const type of ["input", "focus"]) field.addEventListener(type, () => (suggesting = suggest()));
field.addEventListener("focus", () => field.select());
field.addEventListener("blur", () => showSuggestions(false));
// The field keeps the focus, or its blur would hide an option before the click lands.
suggestions.addEventListener("mousedown", (event) => event.preventDefault());
suggestions.addEventListener("click", () => field.blur());

field.addEventListener("keydown", async (event) => {
  if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key)) return;
  if (event.key === "Escape" && suggestions.hidden) return;
  event.preventDefault();
  await suggesting;
  if (event.key === "Escape") return showSuggestions(false);
  if (suggestions.hidden) return (suggesting = suggest());
  const option = activeOption();
  if (event.key === "Enter") option.click();
  else if (event.key === "ArrowDown") activate(option.nextSibling ?? suggestions.firstChild);
  else activate(option.previousSibling ?? suggestions.lastChild);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  field.focus();
});
