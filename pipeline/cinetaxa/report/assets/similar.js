// Similar films, by the concepts, people and tags that they share. No user's history takes part.

const SIMILAR_FILMS = 8;
const SHARED_FEATURES = 3;
// The weight of a feature that says little about what a film is like, such as its decade or its studio.
const PLAIN_WEIGHT = 0.5;
const PLAIN_KINDS = ["studio", "distributor", "country", "language"];
// The power of the number of ratings in a score, which puts a known film ahead of an equally similar unknown one.
const POPULARITY = 0.1;

// Each film's features: its concepts in the first taxonomy with their ancestors, and its terms.
const filmFeatures = once(async () => {
  const [terms, taxonomy] = [await block("terms"), taxonomies[0]];
  const concepts = taxonomy?.ids.length ?? 0;
  const holders = [...Array.from({ length: concepts }, () => []), ...inverted(terms.of, terms.labels.length)];
  taxonomy?.conceptsOfFilms().forEach((own, film) => {
    for (const concept of reachable(taxonomy.parents, own)) holders[concept].push(film);
  });
  const telling = taxonomy?.telling && new Set(taxonomy.telling);
  const isPlain = (feature) =>
    feature < concepts
      ? (telling && !telling.has(feature)) || PLAIN_KINDS.includes(taxonomy.ids[taxonomy.path(feature)[0]])
      : PLAIN_KINDS.includes(terms.kinds[feature - concepts]);
  const isHeading = (feature) => taxonomy?.headings?.[feature];
  // The squares of the inverse document frequencies.
  const weights = holders.map((own, feature) =>
    own.length > 1 && !isHeading(feature)
      ? (Math.log((films.items.length + 1) / own.length) * (isPlain(feature) ? PLAIN_WEIGHT : 1)) ** 2
      : 0,
  );
  const lengths = new Float64Array(films.items.length);
  holders.forEach((own, feature) => own.forEach((film) => (lengths[film] += weights[feature])));
  const of = (film) => [
    ...(taxonomy ? reachable(taxonomy.parents, taxonomy.conceptsOfFilms()[film]) : []),
    ...terms.of[film].map((term) => concepts + term),
  ];
  return { holders, weights, lengths, of, concepts, taxonomy, terms };
});

// Links to the rarest features that two films share, each named once.
function sharedLinks({ weights, of, concepts, taxonomy, terms }, film, other) {
  const theirs = new Set(of(other));
  const shared = of(film).filter((feature) => theirs.has(feature) && weights[feature]);
  const parents = shared.flatMap((feature) => taxonomy?.parents[feature] ?? []);
  const implied = reachable(taxonomy?.parents, parents);
  // One source may name the only director, whom another knows by an id alone.
  const named = (term) => {
    const twins = terms.of[film].filter((each) => terms.kinds[each] === terms.kinds[term]);
    return terms.labels[term] || twins.length !== 2
      ? term
      : (twins.find((each) => terms.labels[each]) ?? term);
  };
  const links = shared
    .filter((feature) => !implied.has(feature) && !(feature - concepts in terms.films))
    .sort((a, b) => weights[b] - weights[a])
    .map((feature) =>
      feature < concepts ? conceptLink(taxonomy, feature) : termLink(terms, named(feature - concepts)),
    );
  // A director may be both a concept and a credit.
  const isNew = (each, at) =>
    !links.slice(0, at).some(({ textContent }) => overlap(textContent, each.textContent));
  return links.filter(isNew).slice(0, SHARED_FEATURES);
}

// Maps a film's sequels, and the films that it is a sequel to, to a sentence that says so.
async function sequelsOf(film) {
  const terms = await block("terms");
  const sequels = (own) =>
    own
      .filter((term) => terms.kinds[term] === "sequel" && term in terms.films)
      .map((term) => terms.films[term]);
  const earlier = where(terms.of, (own) => sequels(own).includes(film));
  return new Map([
    ...earlier.map((other) => [other, "Comes before this film. "]),
    ...sequels(terms.of[film]).map((other) => [other, "Follows this film. "]),
  ]);
}

// Sequels, then the nearest films by the cosine of their weighted features.
async function similarFilms(film) {
  const features = await filmFeatures();
  const { holders, weights, lengths, of } = features;
  const scores = new Float64Array(films.items.length);
  for (const feature of of(film)) for (const other of holders[feature]) scores[other] += weights[feature];
  const found = where(scores, (score) => score > 0);
  for (const other of found)
    scores[other] *= (1 + films.raters[other]) ** POPULARITY / Math.sqrt(lengths[other]);
  found.sort((a, b) => scores[b] - scores[a]);
  const sequels = await sequelsOf(film);
  const others = [...new Set([...sequels.keys(), ...found])].filter((other) => other !== film);
  return others.slice(0, SIMILAR_FILMS).map((other) => ({
    film: other,
    relation: sequels.get(other),
    shared: sharedLinks(features, film, other),
  }));
}

// Whether one of two labels holds the other, from the start of a word.
function overlap(...labels) {
  const [a, b] = labels.map((label) => ` ${searchKey(label)}`);
  return a.includes(b) || b.includes(a);
}
