"use strict";
// The report's data and addresses. A film is its place in `films`, most-rated first, and a concept is its
// place in its taxonomy, largest first, so a list of either is ordered by sorting the numbers.

let films, taxonomies, curated, limits;

function once(make) {
  let made;
  return () => (made ??= make());
}

const unpacked = new Map();

// Resolves to one of the page's blocks of deflated JSON.
function block(name) {
  if (!unpacked.has(name)) {
    const text = atob(document.getElementById(`block-${name}`).textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(name, new Response(stream).json());
  }
  return unpacked.get(name);
}

async function loadIndex() {
  const index = await block("index");
  limits = index;
  films = index.films;
  films.titles = films.titles.map((title, film) => title || `Film ${films.items[film]}`);
  taxonomies = index.taxonomies.map((data) => new Taxonomy(data));
  curated = taxonomies.find((taxonomy) => taxonomy.mappings);
}

const ascending = (numbers) => [...numbers].sort((a, b) => a - b);
const where = (values, test) => [...values.keys()].filter((at) => test(values[at], at));
const taxonomyNamed = (name) => taxonomies.find((taxonomy) => taxonomy.name === name);

// For lists of numbers below `size`: the places of the lists that hold each number.
function inverted(lists, size) {
  const holders = Array.from({ length: size }, () => []);
  lists.forEach((list, holder) => list.forEach((value) => holders[value].push(holder)));
  return holders;
}

// The starts, and all that `edges` lead to from them.
function reachable(edges, starts) {
  const found = new Set(starts);
  for (const node of found) for (const next of edges[node]) found.add(next);
  return found;
}

function groupedBy(values, keyOf) {
  const groups = new Map();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(value);
  }
  return groups;
}

class Taxonomy {
  constructor(data) {
    Object.assign(this, data);
    for (const steps of this.films) for (let at = 1; at < steps.length; at++) steps[at] += steps[at - 1];
    this.children = inverted(this.parents, this.ids.length);
    // Decades and centuries read better in their own order than by size.
    for (const children of this.children) {
      if (children.every((child) => /\d/.test(this.labels[child]))) {
        children.sort((a, b) => this.labels[a].localeCompare(this.labels[b], "en", { numeric: true }));
      }
    }
    this.orphanTops = where(
      this.parents,
      (parents, concept) => !parents.length && !this.roots.includes(concept),
    );
    // Breadth first, so that following `above` gives a shortest way to a root, or else to an orphan.
    this.above = new Map();
    for (const tops of [this.roots, this.orphanTops]) {
      const queue = [...tops];
      for (const top of tops) this.above.set(top, undefined);
      for (const concept of queue) {
        for (const child of this.children[concept]) {
          if (this.above.has(child)) continue;
          this.above.set(child, concept);
          queue.push(child);
        }
      }
    }
    this.orphans = where(this.ids, (_, concept) => !this.roots.includes(this.path(concept)[0]));
  }

  numbers = once(() => new Map(this.ids.map((id, concept) => [id, concept])));
  conceptsOfFilms = once(() => inverted(this.films, films.items.length));
  #inferred = once(() => new Set(this.inferred.map(String)));

  isInferred(child, parent) {
    return this.#inferred().has(`${child},${parent}`);
  }

  // The concepts from a root or an orphan down to this one.
  path(concept) {
    const path = [];
    for (let at = concept; at !== undefined; at = this.above.get(at)) path.unshift(at);
    return path;
  }

  // Maps each film at or below a concept to a number with a bit for each of `sources` that says so.
  filmsUnder(concept) {
    const found = new Map();
    for (const below of reachable(this.children, [concept])) {
      this.films[below].forEach((film, at) =>
        found.set(film, found.get(film) | (this.said?.[below][at] ?? 1)),
      );
    }
    return found;
  }
}

// The fragment that opens a panel. Only the last part may hold a slash. addresses.py builds the same ones.
function address(kind, name, ...rest) {
  const encoded = (part) => encodeURIComponent(part).replaceAll("%3A", ":");
  return [`#${kind}`, encoded(name), ...rest.map((part) => encoded(part).replaceAll("%2F", "/"))].join("/");
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // A bare percent sign, as in 100%_Love.
  }
}

const filmAddress = (film) => address("film", films.items[film]);
const conceptAddress = (taxonomy, concept) => address("concept", taxonomy.name, taxonomy.ids[concept]);
