// Similar films, by the concepts, people and tags that they share. No user's history takes part.

const SIMILAR_FILMS = 8;
// Of the weight of a concept that is not telling, such as a decade or a country.
const PLAIN_WEIGHT = 0.5;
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
  const isPlain = (feature) => feature < concepts && telling && !telling.has(feature);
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
  const linkTo = (feature) =>
    feature < concepts ? conceptLink(taxonomy, feature) : termLink(terms, feature - concepts);
  // One source may name the director whom another knows only by an id.
  const withoutNamesakes = (features) => {
    const [kind, label] = [terms.kinds, terms.labels].map((list) => (feature) => list[feature - concepts]);
    const named = new Set(features.filter(label).map(kind));
    return features.filter((feature) => label(feature) !== "" || !named.has(kind(feature)));
  };
  return { holders, weights, lengths, of, linkTo, withoutNamesakes };
});

// The nearest films by the cosine of their weighted features, each with links to the rarest that it shares.
async function similarFilms(film) {
  const { holders, weights, lengths, of, linkTo, withoutNamesakes } = await filmFeatures();
  const own = of(film).sort((a, b) => weights[b] - weights[a]);
  const scores = new Float64Array(films.items.length);
  for (const feature of own) for (const other of holders[feature]) scores[other] += weights[feature];
  scores[film] = 0;
  const found = where(scores, (score) => score > 0);
  for (const other of found)
    scores[other] *= (1 + films.raters[other]) ** POPULARITY / Math.sqrt(lengths[other]);
  found.sort((a, b) => scores[b] - scores[a]);
  return found.slice(0, SIMILAR_FILMS).map((other) => {
    const theirs = new Set(of(other));
    const links = withoutNamesakes(own.filter((feature) => theirs.has(feature) && weights[feature])).map(
      linkTo,
    );
    // A director may be both a concept and a credit.
    const isNew = (each, at) =>
      !links.slice(0, at).some(({ textContent }) => overlap(textContent, each.textContent));
    return { film: other, shared: links.filter(isNew).slice(0, 3) };
  });
}

function overlap(...labels) {
  const [a, b] = labels.map((label) => ` ${searchKey(label)}`);
  return a.includes(b) || b.includes(a);
}
