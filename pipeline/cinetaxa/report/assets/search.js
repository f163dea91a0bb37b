// Search over films, concepts, people and tags: the ranking, and the panel of all matches.

// The share of their pairs of letters that a name and a misspelling of it have in common, at least.
const MISSPELLING = 0.65;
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
// People, facts and tags come last, and rank as synonyms do, so that they never hide a film or a concept.
const searchEntries = once(async () => {
  const { kinds, labels } = await block("terms");
  const terms = where(labels, Boolean).map((term) => {
    const [kind, text] = [kinds[term], labels[term]];
    return { kind, text, names: [], others: [searchKey(text)] };
  });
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
  const entries = [
    ...concepts.filter(isGenre),
    ...titles,
    ...concepts.filter((entry) => !isGenre(entry)),
    ...terms,
  ];
  for (const entry of entries) entry.words = ` ${[...entry.names, ...entry.others].join(" | ")}`;
  return entries;
});

// The entries that an IRI names, in any percent-encoding. If none has that very IRI, its last part
// decides, so that an IMDb id, a bare Wikidata id and the address of a Wikipedia article are found too.
async function namedByIri(text, entries) {
  if (!/^(<?\w[\w+.-]*[:/]\S+|(Q|tt)\d+)$/.test(text)) return new Set();
  const [sources, imdb] = await Promise.all([block("links"), block("imdb")]);
  const irisOf = ({ film, taxonomy, concept }) => {
    if (taxonomy) return [taxonomy.ids[concept], taxonomy.base + taxonomy.ids[concept]];
    if (film === undefined) return [];
    const linked = sources.filter((source) => source.status[film] !== "unlinked");
    return [imdb[film], ...linked.map((source) => source.iri[film])];
  };
  const having = (test) => entries.filter((entry) => irisOf(entry).some((each) => test(decoded(each))));
  const iri = decoded(text.replace(/^<|>$/g, ""));
  const exact = having((other) => other === iri);
  const [, last] =
    iri.match(/^https?:\/\/.+?\/(?:wiki|page|resource|entity|title)\/([^?#]+?)\/?(?:[?#]|$)/) ??
    iri.match(/^(Q\d+)$/) ??
    [];
  return new Set(exact.length || !last ? exact : having((other) => `/${other}`.endsWith(`/${last}`)));
}

// The entries whose names are most like a search key that matches none.
function misspelt(key, entries) {
  const letterPairs = (name) =>
    new Set([...`^${name.replaceAll(" ", "")}$`].map((letter, at, all) => letter + all[at + 1]).slice(0, -1));
  const typed = letterPairs(key);
  const likeness = (name) => {
    if (Math.abs(name.length - key.length) > 3) return 0;
    const own = letterPairs(name);
    return (2 * [...own].filter((pair) => typed.has(pair)).length) / (own.size + typed.size);
  };
  const scores = entries.map(({ names, others }) => Math.max(...[...names, ...others].map(likeness)));
  const near = where(scores, (score) => score >= MISSPELLING);
  return near.sort((a, b) => scores[b] - scores[a]).map((at) => entries[at]);
}

// The matches, best first. Where there is none, the names that are spelt nearly so.
async function search(text) {
  const entries = await searchEntries();
  const [key, named] = [searchKey(text), await namedByIri(text, entries)];
  const words = key.split(" ");
  const [iris, names, synonyms, ids, prefixes, wordStarts, parts] = Array.from({ length: 7 }, () => []);
  const tierOf = (entry) => {
    if (named.has(entry)) return iris;
    if (!key) return entry.text.includes(text) ? parts : undefined;
    if (entry.names.includes(key)) return names;
    if (films.items[entry.film] === text) return ids;
    if (!words.every((word) => entry.words.includes(word))) return undefined;
    if (entry.others.includes(key)) return synonyms;
    if ([...entry.names, ...entry.others].some((name) => name.startsWith(key))) return prefixes;
    return words.every((word) => entry.words.includes(` ${word}`)) ? wordStarts : parts;
  };
  for (const entry of entries) tierOf(entry)?.push(entry);
  const found = [iris, names, synonyms, ids, prefixes, wordStarts, parts].flat();
  return found.length || !key ? found : misspelt(key, entries);
}

function describeMatch({ film, taxonomy, concept, kind, text }) {
  if (kind) return { href: address("with", kind, text), text, kind: kindName(kind).toLowerCase() };
  if (!taxonomy) return { href: filmAddress(film), text, kind: `film · id ${films.items[film]}` };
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
