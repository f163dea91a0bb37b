// Small builders of elements. Titles, labels and tags reach the document as text nodes only.

const PAGE = 50;
const FILTER_FROM = 20;
const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const joined = (parts, between = ", ") => parts.flatMap((part, at) => (at ? [between, part] : [part]));

// `element("p.quiet", …)` makes a paragraph of that class. Content may be nested, and what is false is left out.
function element(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const part of content.flat(Infinity)) if (part) made.append(part);
  return made;
}

const link = (href, ...content) => Object.assign(element("a", content), { href });
const note = (...content) => element("p.quiet", content);
const badge = (text) => [" ", element(`span.badge.${text}`, text)];
const filmLink = (film) => link(filmAddress(film), films.titles[film]);
const conceptLink = (taxonomy, concept) => link(conceptAddress(taxonomy, concept), taxonomy.labels[concept]);
const chips = (links) => element("span.chips", joined(links, " "));
const rows = (items) =>
  element(
    "ul.rows",
    items.map((content) => element("li", content)),
  );
const pairs = (entries) =>
  element(
    "dl",
    entries.map(([term, value]) => [element("dt", term), element("dd", value)]),
  );
const part = (title, ...content) => element("section", element("h4", title), content);
const folded = (title, ...content) => element("details", element("summary", title), content);

// Only a web address becomes a link, since a source may hold an IRI of any scheme.
function pageLink(iri, text = iri) {
  if (!/^https?:\/\//i.test(iri)) return element("span.iri", text);
  return Object.assign(element("a.iri", text), { href: iri, target: "_blank", rel: "noopener noreferrer" });
}

function button(text, action) {
  const made = element("button", text);
  made.addEventListener("click", action);
  return made;
}

function countedConcept(taxonomy, concept) {
  const count = element("span.count", number(taxonomy.counts[concept]));
  return link(conceptAddress(taxonomy, concept), taxonomy.labels[concept], " ", count);
}

// A list that draws a page of rows at a time. A long one gets a filter, which reads `textOf` each value.
function longList(values, rowOf, textOf, size = PAGE) {
  const [list, footer] = [element("ul.rows"), element("p.more")];
  let matching = values;
  function draw(count) {
    const from = list.children.length;
    for (const value of matching.slice(from, count)) list.append(element("li", rowOf(value)));
    const left = matching.length - list.children.length;
    const more = (text, upTo) =>
      button(text, () => {
        draw(upTo);
        list.children[count].querySelector("a")?.focus({ preventScroll: true });
      });
    footer.replaceChildren(matching.length ? "" : "Nothing matches.");
    if (left > 4 * PAGE) footer.append(more(`Show ${4 * PAGE} more`, count + 4 * PAGE));
    if (left) footer.append(more(`Show all ${number(matching.length)}`, matching.length));
  }
  const filter = Object.assign(element("input.filter"), { type: "search", placeholder: "Filter this list" });
  filter.setAttribute("aria-label", filter.placeholder);
  const keys = once(() => values.map((value) => searchKey(textOf(value))));
  filter.addEventListener("input", () => {
    const words = searchKey(filter.value).split(" ");
    matching = values.filter((_, at) => words.every((word) => keys()[at].includes(word)));
    list.replaceChildren();
    draw(size);
  });
  draw(size);
  if (!values.length) return note("There are none.");
  const whole = element("div.long", values.length > Math.max(size, FILTER_FROM) && filter, list, footer);
  // With these, Back returns to a list as it was left.
  whole.save = () => [filter.value, list.children.length];
  whole.restore = ([text, count]) => {
    filter.value = text;
    if (text) filter.dispatchEvent(new Event("input"));
    draw(count);
  };
  return whole;
}

function filmList(list, remarkOf = () => "") {
  const row = (film) => {
    const ratings = films.raters[film] && element("span.count", counted(films.raters[film], "rating"));
    return [ratings, filmLink(film), remarkOf(film)];
  };
  return longList(list, row, (film) => films.titles[film]);
}
