// The panels of taxonomies, concepts and lists. Each gives a `kind`, a `title` and a `body`, with the `taxonomy`
// and `concept` that the tree should show, or null if the report does not hold what was asked for.

const FACET_CONCEPTS = 6;
const RELATIONS = {
  exactMatch: "the same",
  closeMatch: "nearly the same",
  narrowMatch: "narrower",
  broadMatch: "broader",
  relatedMatch: "related",
};
const relationName = (relation) => RELATIONS[relation.replace(/.*[:#]/, "")] ?? relation;

// The lists that each source has, with the meaning of their terms.
const LISTS = new Map([
  [
    "inferred",
    [
      "Inferred edges",
      "An edge puts a concept under a parent. The source gives these concepts no way up to a root, so a parent was worked out from the name.",
    ],
  ],
  ["orphans", ["Orphans", "These concepts have films, but no parent that leads to a root."]],
  ["cut", ["Cut edges", "The source states these parents, but they were dropped to break a cycle."]],
  [
    "unlinked",
    ["Unlinked films", "No page of the source was found for these films, so it says nothing about them."],
  ],
  [
    "doubtful",
    ["Doubtful links", "These films are linked with little confidence, or an id or an override disagrees."],
  ],
  ["confident", ["Confident links", "These films are linked to a page that is very likely the right one."]],
]);
const STATUSES = ["unlinked", "doubtful", "confident"];

const linksTo = async (name) => (await block("links")).find((source) => source.name === name);

function listValues(taxonomy, source, kind) {
  return STATUSES.includes(kind) ? where(source.status, (status) => status === kind) : taxonomy[kind];
}

function conceptList(taxonomy, concepts, remarkOf = () => "", size = PAGE) {
  const row = (concept) => [
    element("span.count", counted(taxonomy.counts[concept], "film")),
    conceptLink(taxonomy, concept),
    remarkOf(concept),
  ];
  return longList(concepts, row, (concept) => taxonomy.labels[concept], size);
}

async function listPanel(name, kind) {
  const [taxonomy, source] = [taxonomyNamed(name), await linksTo(name)];
  if (!source || !LISTS.has(kind)) return null;
  const [[title, meaning], values] = [LISTS.get(kind), listValues(taxonomy, source, kind)];
  const edgeRow = ([child, parent]) => [
    conceptLink(taxonomy, child),
    " under ",
    conceptLink(taxonomy, parent),
  ];
  const list = STATUSES.includes(kind)
    ? filmList(values, (film) => element("small", linkEvidence(source, film)))
    : kind === "orphans"
      ? conceptList(taxonomy, values)
      : longList(values, edgeRow, (edge) => edge.map((concept) => taxonomy.labels[concept]).join(" "));
  const concept = kind === "orphans" && values.length ? ORPHANS : undefined;
  return {
    taxonomy,
    concept,
    kind: name,
    title: `${title} (${number(values.length)})`,
    body: [note(meaning), list],
  };
}

function facetsPanel() {
  const facet = (root) => {
    const children = curated.children[root];
    const rest = children.length - FACET_CONCEPTS;
    const tops = ascending(children)
      .slice(0, FACET_CONCEPTS)
      .map((concept) => countedConcept(curated, concept));
    if (rest > 0) tops.push(link(conceptAddress(curated, root), `${number(rest)} more`));
    return [conceptLink(curated, root), chips(tops)];
  };
  const meaning =
    "This taxonomy merges the categories of the sources with the catalogue's genres. A concept, such as a genre or a country, groups films, " +
    "and a facet groups the concepts of one kind. The other tabs show each source as it is, and list its inferred edges, orphans and unlinked films.";
  return {
    taxonomy: curated,
    kind: `curated · ${counted(curated.ids.length, "concept")}`,
    title: "Browse by facet",
    body: [note(meaning), pairs(curated.roots.map(facet))],
  };
}

async function taxonomyPanel(name) {
  const taxonomy = taxonomyNamed(name);
  if (!taxonomy) return null;
  if (taxonomy === curated) return facetsPanel();
  const source = await linksTo(name);
  if (!source) return { ...catalogue(), taxonomy };
  const row = ([kind, [title, meaning]]) => [
    element("span.count", number(listValues(taxonomy, source, kind).length)),
    link(address("list", name, kind), title),
    element("small", meaning),
  ];
  const meaning = `The concepts that ${name} gives these films, such as categories or genres, and those above them.`;
  return {
    taxonomy,
    kind: `Source · ${counted(taxonomy.ids.length, "concept")}`,
    title: name,
    body: [note(meaning), rows([...LISTS].map(row))],
  };
}

function catalogue() {
  const meaning = "This run used no source, so the films have only the catalogue's own genres.";
  return {
    kind: "Catalogue",
    title: counted(films.items.length, "film"),
    body: [note(meaning), filmList([...films.items.keys()])],
  };
}

const homePanel = () => (taxonomies.length ? taxonomyPanel(taxonomies[0].name) : catalogue());

// One way down from a root through each of a concept's parents.
function parentsPart(taxonomy, concept) {
  const way = (parent) => {
    const path = [...taxonomy.path(parent), concept];
    const step = (each, at) => [
      each === concept ? taxonomy.labels[each] : conceptLink(taxonomy, each),
      taxonomy.isInferred(each, path[at - 1]) && badge("inferred"),
    ];
    return element(
      "p.path",
      taxonomy.orphans.includes(path[0]) && "(no root) › ",
      joined(path.map(step), " › "),
    );
  };
  const cut = taxonomy.cut
    .filter(([child]) => child === concept)
    .map(([, parent]) => conceptLink(taxonomy, parent));
  const ways = taxonomy.parents[concept].map(way);
  return [
    ways,
    ways.some((each) => each.querySelector(".inferred")) &&
      note("An inferred edge was worked out from names, and is not in the source."),
    taxonomy.orphans.includes(concept) && note("This is an orphan: it has no parent that leads to a root."),
    cut.length &&
      note("The source also puts it under ", joined(cut), ". That edge was cut to break a cycle."),
  ];
}

// Who puts films under a curated concept, and the sources' concepts that it was made from.
function sourcesPart(concept, under) {
  const shares = curated.sources
    .map((source, bit) => [source, [...under.values()].filter((said) => said & (1 << bit)).length])
    .filter(([, count]) => count)
    .map(([source, count]) => `${source} ${number(count)}`);
  const order = Object.values(RELATIONS);
  const mappings = curated.mappings[concept]
    .map(([source, iri, relation, confidence]) => {
      const taxonomy = taxonomyNamed(source);
      const found = taxonomy?.numbers().get(iri);
      const name = found === undefined ? iri : taxonomy.labels[found];
      const target = found === undefined ? pageLink(iri) : conceptLink(taxonomy, found);
      return { source, name, target, confidence, relation: relationName(relation) };
    })
    .sort((a, b) => order.indexOf(a.relation) - order.indexOf(b.relation));
  const row = ({ source, target, relation, confidence }) => [
    element("span.count", `${relation}, ${Math.round(100 * confidence)}% sure`),
    `${source}: `,
    target,
  ];
  return part(
    "Sources",
    note(shares.length ? `Films that each puts here: ${shares.join(", ")}.` : "No source puts a film here."),
    mappings.length && [
      note("It was made from these concepts of the sources, each marked with how it compares to this one."),
      longList(mappings, row, ({ source, name }) => `${source} ${name}`, 5),
    ],
  );
}

function inCuratedPart(taxonomy, concept) {
  const isThis = ([source, iri]) => source === taxonomy.name && iri === taxonomy.ids[concept];
  const found = where(curated?.mappings ?? [], (mappings) => mappings.some(isThis));
  return found.length && part("In curated", chips(found.map((each) => countedConcept(curated, each))));
}

function conceptPanel(name, id) {
  const taxonomy = taxonomyNamed(name);
  const concept = taxonomy?.numbers().get(id);
  if (concept === undefined) return null;
  const [under, children, synonyms] = [
    taxonomy.filmsUnder(concept),
    taxonomy.children[concept],
    taxonomy.synonyms?.[concept],
  ];
  const saying = (film) =>
    element(
      "small.inline",
      " ",
      taxonomy.sources.filter((_, bit) => under.get(film) & (1 << bit)).join(", "),
    );
  const marked = (each) => taxonomy.isInferred(each, concept) && badge("inferred");
  const child = (each) => [countedConcept(taxonomy, each), marked(each)];
  const isFacet = taxonomy === curated && taxonomy.roots.includes(concept);
  const iri = taxonomy.base + id;
  return {
    taxonomy,
    concept,
    kind: `${isFacet ? "Facet" : "Concept"} in ${name} · ${counted(under.size, "film")}`,
    title: taxonomy.labels[concept],
    body: [
      parentsPart(taxonomy, concept),
      note(iri !== taxonomy.labels[concept] && pageLink(iri)),
      synonyms?.length && note(`Also called ${synonyms.join(", ")}.`),
      children.length &&
        part(
          `Narrower concepts (${number(children.length)})`,
          children.length <= PAGE ? chips(children.map(child)) : conceptList(taxonomy, children, marked, 10),
        ),
      taxonomy === curated ? sourcesPart(concept, under) : inCuratedPart(taxonomy, concept),
      part(
        `Films (${number(under.size)})`,
        note(
          `All films at or below this concept, most-rated first${taxonomy.said ? ", each with the sources that say so" : ""}.`,
        ),
        filmList(ascending(under.keys()), taxonomy.said ? saying : undefined),
      ),
    ],
  };
}

// The films with one tag, credit or fact.
async function termPanel(kind, label) {
  const terms = await block("terms");
  const term = terms.labels.findIndex((each, at) => each === label && terms.kinds[at] === kind);
  if (term < 0 || !label) return null;
  const found = where(terms.of, (own) => own.includes(term));
  return {
    kind: `${kindName(kind)} · ${counted(found.length, "film")}`,
    title: label,
    body: filmList(found),
  };
}
