// A film's panel: its concepts, credits, tags, similar films, pages and evidence.

function termLink(terms, term) {
  const [kind, label] = [terms.kinds[term], terms.labels[term]];
  return label
    ? link(address("with", kind, label), label)
    : element("span", `its ${kindName(kind).toLowerCase()}`);
}

const kindName = (kind) => capitalised(kind.replace(/[-_]/g, " "));

// What one source's linker found for a film, in words.
function linkEvidence(source, film) {
  const [iri, confidence, evidence] = [
    source.iri[film],
    `${source.confidence[film]}%`,
    source.evidence[film],
  ];
  const lines =
    source.status[film] === "unlinked"
      ? [
          `${capitalised(source.reason[film])}.`,
          source.confidence[film] > 0 && [
            "The best candidate was ",
            pageLink(iri),
            ` (${confidence}${evidence && `: ${evidence}`}).`,
          ],
        ]
      : [
          [pageLink(iri), element("br"), `Confidence ${confidence}. Evidence: ${evidence}.`],
          source.runner_up_confidence[film] > 0 && [
            "The runner-up was ",
            pageLink(source.runner_up[film]),
            ` (${source.runner_up_confidence[film]}%).`,
          ],
        ];
  lines.push(source.warning[film] && `${capitalised(source.warning[film])}.`);
  return joined(lines.filter(Boolean), " ");
}

function pagesPart(film, sources, imdb) {
  const entries = sources.map((source) => {
    const status = source.status[film].replace("flagged", "doubtful");
    return [[source.name, status !== "linked" && badge(status)], linkEvidence(source, film)];
  });
  if (imdb)
    entries.push([
      "IMDb",
      [pageLink(`https://www.imdb.com/title/${imdb}/`, imdb), ", as the catalogue says."],
    ]);
  const meaning =
    "Confidence is the estimated chance that the page is about this film. The evidence is what was compared.";
  return entries.length && part("Pages", pairs(entries), sources.length && note(meaning));
}

function conceptsPart(film) {
  const [first, ...others] = taxonomies;
  if (!first) return null;
  const linksIn = (taxonomy, concepts) => chips(concepts.map((concept) => conceptLink(taxonomy, concept)));
  const own = first === curated ? first.mostSpecific(film) : first.conceptsOfFilms()[film];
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
    first === curated ? "Concepts" : `Concepts in ${first.name}`,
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
  const said = (row) => {
    const [source, kind, ...text] = details.statements[statement[row]].split("\t");
    return `${source}${kind === "attribute" ? "" : ` (${kind})`}: “${text.join(" ")}”`;
  };
  const listed = (title, meaning, chosen) => {
    chosen.sort((a, b) => curated.headings[concept[a]] - curated.headings[concept[b]]);
    const groups = [...groupedBy(chosen, (row) => concept[row])].map(([each, group]) => [
      element("span.count", `${Math.max(...group.map((row) => Math.abs(confidence[row])))}%`),
      conceptLink(curated, each),
      element("small", group.map(said).join("; ")),
    ]);
    return groups.length && folded(`${title} (${groups.length})`, note(meaning), rows(groups));
  };
  const share =
    "The percentage is the weight of those who say so, against those who know the film and do not.";
  return [
    listed(
      "Evidence for its concepts",
      `What the catalogue and the sources say. ${share}`,
      own.filter((row) => confidence[row] > 0),
    ),
    listed(
      "Outvoted statements",
      `These did not count. ${share}`,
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
  const named = terms.of[film].slice(users.length).filter((term) => terms.labels[term]);
  const facts = [...groupedBy(named, (term) => terms.kinds[term])];
  const entries = facts.map(([kind, own]) => [
    kindName(kind),
    joined(own.map((term) => termLink(terms, term))),
  ]);
  const enough = `at least ${limits.minUsers} users`;
  return [
    entries.length && part("Credits and facts", pairs(entries)),
    part(
      "Tags",
      cloud.length ? element("p.cloud", joined(cloud, " ")) : note(`No tag was given to it by ${enough}.`),
    ),
  ];
}

async function similarPart(film) {
  const found = await similarFilms(film);
  const row = (other) => [
    filmLink(other.film),
    other.shared.length && element("small", "Shares ", joined(other.shared)),
  ];
  const method =
    "The films that share the most concepts, people and tags. Rare ones count for more, and known films come first.";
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
  const [sources, terms, details, similar] = await Promise.all([
    block("links"),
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
      pagesPart(film, sources, details && details.imdb[at]),
      termParts(film, terms),
      similar,
    ],
  };
}
