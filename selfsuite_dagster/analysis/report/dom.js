"use strict";
// Everything on a detail page is built by `el`, which turns strings into text nodes and never into markup.

function el(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
  return element;
}

function link(label, ...route) {
  const anchor = el("a", label);
  anchor.href = "#/" + route.map(encodeURIComponent).join("/");
  return anchor;
}

function table(headings, rows) {
  const head = el("thead", el("tr", headings.map((heading) => el("th", heading))));
  const body = el("tbody", rows.map((row) => el("tr", row.map((cell) => el("td", cell ?? "–")))));
  return el("div.scroll", el("table", head, body));
}

// Its content is built when it is first opened.
function folded(label, build) {
  const details = el("details", el("summary", label));
  details.addEventListener("toggle", () => details.append(el("div", build())), { once: true });
  return details;
}

const text = (value) => el("div.text", value);
const tag = (word) => el(`span.tag.${word.split(" ")[0]}`, word);
const fixed = (value, digits = 2) => value?.toFixed(digits) ?? "–";
const titled = (level, title, content) => (content ? [el(level, title), content] : null);
const listed = (items) => (items?.length ? el("ul", items.map((item) => el("li", item))) : null);

async function blob(...name) {
  const holder = document.getElementById(["blob", ...name].join("/"));
  if (!holder) throw new Error(`This report holds nothing for ${name.join(" / ")}.`);
  const bytes = Uint8Array.from(atob(holder.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
