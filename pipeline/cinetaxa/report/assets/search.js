// Search over films and concepts: the ranking, the suggestions under the field, and the panel of all matches.

const SUGGESTIONS = 8;
const PLAIN_LETTERS = {
  ø: "o",
  æ: "ae",
  œ: "oe",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ı: "i",
  ß: "ss",
  "&": " and ",
};

// Lower case, without accents, and with single spaces in place of punctuation.
function searchKey(text) {
  const bare = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}'’]/gu, "");
  return bare
    .replace(/[øæœłđðþıß&]/g, (letter) => PLAIN_LETTERS[letter])
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

// Everything that can be found, with its own `names` and its `others`. Of equal matches the earlier wins:
// curated's top genres, then films, then other concepts, so that "Western" is a genre and "Alien" is a film.
const searchEntries = once(() => {
  const concepts = taxonomies.flatMap((taxonomy) =>
    taxonomy.labels.map((text, concept) => {
      const others = (taxonomy.synonyms?.[concept] ?? []).map(searchKey);
      return { taxonomy, concept, text, names: [searchKey(text)], others };
    }),
  );
  const titles = films.titles.map((text, film) => {
    const [, name, year] = text.match(/^(.*?)(?: \((\d{4})\))?\s*$/s);
    const own = (films.names[film] ?? [name]).map(searchKey);
    const others = own.flatMap((each) => each.match(/^(?:the|an?) (.+)/)?.[1] ?? []);
    if (name.includes("-")) others.push(searchKey(name.replaceAll("-", "")));
    const dated = year ? [...own, ...others].map((each) => `${each} ${year}`) : [];
    return { film, text, names: [...own, ...dated, ...(films.names[film] ? [searchKey(text)] : [])], others };
  });
  const isGenre = ({ taxonomy, concept }) =>
    taxonomy === curated && curated.parents[concept].some((parent) => curated.ids[parent] === "genre");
  const entries = [...concepts.filter(isGenre), ...titles, ...concepts.filter((entry) => !isGenre(entry))];
  for (const entry of entries) entry.words = ` ${[...entry.names, ...entry.others].join(" | ")}`;
  return entries;
});

// A test for the entry that has this very IRI, in any percent-encoding.
async function withIri(text) {
  if (!/^<?\w[\w+.-]*[:/]\S+$/.test(text)) return () => false;
  const iri = decoded(text.replace(/^<|>$/g, ""));
  const isIri = (other) => other === iri || (other.includes("%") && decoded(other) === iri);
  const sources = await block("links");
  return ({ film, taxonomy, concept }) =>
    taxonomy
      ? isIri(taxonomy.ids[concept]) || isIri(taxonomy.base + taxonomy.ids[concept])
      : sources.some((source) => source.status[film] !== "unlinked" && isIri(source.iri[film]));
}

// The matches, best first: an IRI, a whole name, a synonym, an id, the start of a name, starts of words, any part.
async function search(text) {
  const [key, hasIri] = [searchKey(text), await withIri(text)];
  const [words, starts] = [key.split(" "), key.split(" ").map((word) => ` ${word}`)];
  const tiers = [[], [], [], [], [], [], []];
  for (const entry of searchEntries()) {
    if (hasIri(entry)) tiers[0].push(entry);
    else if (films.items[entry.film] === text) tiers[entry.names.includes(key) ? 1 : 3].push(entry);
    else if (!key) tiers[6].push(...(entry.text.includes(text) ? [entry] : []));
    else if (!words.every((word) => entry.words.includes(word))) continue;
    else if (entry.names.includes(key)) tiers[1].push(entry);
    else if (entry.others.includes(key)) tiers[2].push(entry);
    else if ([...entry.names, ...entry.others].some((name) => name.startsWith(key))) tiers[4].push(entry);
    else tiers[starts.every((start) => entry.words.includes(start)) ? 5 : 6].push(entry);
  }
  return tiers.flat();
}

function describeMatch({ film, taxonomy, concept, text }) {
  if (!taxonomy) return { href: filmAddress(film), text, kind: "film" };
  const place =
    taxonomy === curated ? `${taxonomy.labels[taxonomy.path(concept)[0]]} in curated` : taxonomy.name;
  return {
    href: conceptAddress(taxonomy, concept),
    text,
    kind: `${place} · ${counted(taxonomy.counts[concept], "film")}`,
  };
}

async function searchPanel(text) {
  const found = text.trim() ? await search(text.trim()) : [];
  const row = (entry) => {
    const { href, kind } = describeMatch(entry);
    return [element("span.count", kind), link(href, entry.text)];
  };
  const body = found.length
    ? longList(found, row, (entry) => entry.text)
    : note("No film or concept matches.");
  return { kind: `Search · ${number(found.length)} found`, title: text, body };
}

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
  const found = text ? await search(text) : [];
  if (text !== field.value.trim()) return;
  const matches = found.slice(0, SUGGESTIONS).map(describeMatch);
  const summary = found.length ? `All ${number(found.length)} matches` : "No film or concept matches";
  if (found.length > SUGGESTIONS || !found.length)
    matches.push({ href: address("search", text), text: summary });
  const options = matches.map(({ href, text, kind }, at) => {
    const option = link(href, element("span.label", text), " ", element("span.count", kind));
    option.setAttribute("role", "option");
    return Object.assign(option, { id: `suggestion-${at}`, tabIndex: -1 });
  });
  suggestions.replaceChildren(...options);
  byId("status").textContent = text && `${number(found.length)} found`;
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
