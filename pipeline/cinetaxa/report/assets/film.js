// A film's panel: its concepts, credits, tags, similar films, pages and evidence.

function termLink(terms, term) {
  const [kind, label] = [terms.kinds[term], terms.labels[term]];
  if (term in terms.films) return filmLink(terms.films[term]);
  return label
    ? link(address("with", kind, label), label)
    : element("span", `the ${kindName(kind).toLowerCase()}`);
}

// Sources also give a studio's next film as a sequel, so the page claims no more than they do.
const kindName = (kind) => (kind === "sequel" ? "Followed by" : capitalised(kind.replace(/[-_]/g, " ")));

// What one source's linker found for a film, in words.
function linkEvidence(source, film) {
  const { iri, confidence, evidence, reason, runner_up, runner_up_confidence } = source;
  const doubt = reason[film] && `${capitalised(reason[film])}. `;
  if (source.status[film] === "unlinked") {
    const odds = ` (${confidence[film]}%${evidence[film] && `: ${evidence[film]}`}).`;
    return [doubt, confidence[film] && ["The best candidate was ", pageLink(iri[film]), odds]];
  }
  return [
    pageLink(iri[film]),
    element("br"),
    `Confidence ${confidence[film]}%. Evidence: ${evidence[film]}. `,
    doubt,
    runner_up_confidence[film] && [
      "The runner-up was ",
      pageLink(runner_up[film]),
      ` (${runner_up_confidence[film]}%).`,
    ],
  ];
}

function pagesPart(film, sources, imdb) {
  const entries = sources.map((source) => {
    const status = source.status[film];
    return [[source.name, status !== "confident" && badge(status)], linkEvidence(source, film)];
  });
  if (imdb)
    entries.push([
      "IMDb",
      [pageLink(`https://www.imdb.com/title/${imdb}/`, imdb), ", as the catalogue says."],
    ]);
  const meaning =
    "Confidence is the estimated chance that the page is about this film. The evidence is what it rests on.";
  return entries.length && part("Pages", pairs(entries), sources.length && note(meaning));
}

function conceptsPart(film) {
  const [first, ...others] = taxonomies;
  if (!first) return null;
  const linksIn = (taxonomy, concepts) => chips(concepts.map((concept) => conceptLink(taxonomy, concept)));
  const own = first.conceptsOfFilms()[film].filter((concept) => !first.headings?.[concept]);
  const facets = groupedBy(own, (concept) => first.path(concept)[0]);
  const byFacet = first.roots.filter((root) => facets.has(root));
  const main =
    first === curated
      ? pairs(byFacet.map((root) => [conceptLink(first, root), linksIn(first, facets.get(root))]))
      : linksIn(first, own);
  const stated = others
    .map((taxonomy) => [taxonomy, taxonomy.conceptsOfFilms()[film]])
    .filter(([, each]) => each.length);
  return part(
    first === curated || !others.length ? "Concepts" : `Concepts in ${first.name}`,
    own.length ? main : note("It has none."),
    stated.length &&
      folded(
        "Each source's own concepts",
        pairs(stated.map(([taxonomy, each]) => [taxonomy.name, linksIn(taxonomy, each)])),
      ),
  );
}

// The statements behind a film's curated concepts. A confidence below zero marks a rejected one.
function statementsPart(details, at) {
  const { concept, confidence, statement } = details.evidence;
  const start = details.sizes.slice(0, at).reduce((sum, size) => sum + size, 0);
  const own = Array.from({ length: details.sizes[at] }, (_, offset) => start + offset);
  const said = (group) => {
    const parts = group.map((row) => details.statements[statement[row]].split("\t"));
    const bySource = groupedBy(parts, ([source, kind]) =>
      kind === "attribute" ? source : `${source} (${kind})`,
    );
    const quoted = ([, , ...text]) => `“${text.join(" ")}”`;
    return [...bySource].map(([source, each]) => `${source}: ${each.map(quoted).join(", ")}`).join("; ");
  };
  const listed = (title, meaning, chosen) => {
    chosen.sort((a, b) => curated.headings[concept[a]] - curated.headings[concept[b]]);
    const groups = [...groupedBy(chosen, (row) => concept[row])].map(([each, group]) => [
      element("span.count", `${Math.max(...group.map((row) => Math.abs(confidence[row])))}%`),
      conceptLink(curated, each),
      element("small", said(group)),
    ]);
    return groups.length && folded(`${title} (${groups.length})`, note(meaning), rows(groups));
  };
  const share =
    "The percentage is the confidence. It grows with each source that agrees, and falls if one that knows the film is silent.";
  return [
    listed(
      "Evidence for its concepts",
      `The catalogue and the sources vote on each concept, and these are their words. ${share}`,
      own.filter((row) => confidence[row] > 0),
    ),
    listed(
      "Outvoted statements",
      `A source says this, but the film was not given the concept. ${share}`,
      own.filter((row) => confidence[row] < 0),
    ),
  ];
}

function termParts(film, terms) {
  const users = terms.users[film];
  const cloud = users.map((count, at) => {
    const tag = Object.assign(termLink(terms, terms.of[film][at]), { title: counted(count, "user") });
    tag.style.setProperty("--share", count / users[0]);
    return tag;
  });
  const named = terms.of[film]
    .slice(users.length)
    .filter((term) => terms.labels[term] || term in terms.films);
  const facts = [...groupedBy(named, (term) => terms.kinds[term])];
  const entries = facts.map(([kind, own]) => [
    kindName(kind),
    joined(own.map((term) => termLink(terms, term))),
  ]);
  const none = `It has no tag that at least ${limits.minUsers} people use. Rarer tags are kept private.`;
  return [
    entries.length && part("Credits and facts", pairs(entries)),
    part("Tags", cloud.length ? element("p.cloud", joined(cloud, " ")) : note(none)),
  ];
}

async function similarPart(film) {
  const found = await similarFilms(film);
  const row = (other) => [
    filmLink(other.film),
    element("small", other.relation, other.shared.length && ["In common: ", joined(other.shared)]),
  ];
  const method =
    "The films that follow or precede it, then those that share the most concepts, people and tags. What few films share counts for more, and well-known films are favoured.";
  return part(
    "Similar films",
    found.length
      ? [note(method), rows(found.map(row))]
      : note("No other film shares a concept, a person or a tag."),
  );
}

async function filmPanel(item) {
  const film = films.items.indexOf(item);
  if (film < 0) return null;
  const at = film % limits.block;
  const [sources, imdb, terms, details, similar] = await Promise.all([
    block("links"),
    block("imdb"),
    block("terms"),
    film < limits.detailed && block(`details-${Math.floor(film / limits.block)}`),
    similarPart(film),
  ]);
  const [abstract, abstractSource] = details ? details.abstracts[at] : [];
  const ratings = films.raters[film]
    ? counted(films.raters[film], "rating")
    : `fewer than ${limits.minUsers} ratings`;
  const concepts = conceptsPart(film);
  const left = `The abstract and the statements are only kept for the ${number(limits.detailed)} most-rated films.`;
  return {
    kind: `Film · id ${item} · ${ratings}`,
    title: films.titles[film],
    body: [
      abstract && element("p", abstract, " ", element("span.quiet", `(${abstractSource})`)),
      concepts,
      details ? statementsPart(details, at) : note(left),
      pagesPart(film, sources, imdb[film]),
      termParts(film, terms),
      similar,
    ],
  };
}
