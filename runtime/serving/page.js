// The page that tries a model. A user's text only ever becomes text nodes.
const $ = id => document.getElementById(id);
const MIN_CONFIDENCE = Number(document.querySelector("main").dataset.minConfidence);
const TIMEOUT_SECONDS = 120;
const QUESTION_EXAMPLES = [
  { text: "The kettle holds 1.7 litres and switches itself off when the water boils.", question: "How much does it hold?" },
  { text: "This jacket is made of recycled wool, and should be washed by hand.", question: "What is it made of?" },
];
const SOURCES = { copied: "Copied from the text", converted: "Converted from", inferred: "Inferred: the text does not say it" };
const FAILURES = {
  403: "This server answers only at localhost. Open it there, or start it with a key.",
  408: "The text took too long to send. Try again.",
  413: "That is too much for one request. Shorten the text, or ask for fewer attributes.",
  503: "The server is busy. Try again in a moment.",
};
let model, key = "", pending;

class Problem extends Error {}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const fold = name => name.trim().split(/\s+/).join(" ").toLowerCase();
const boxes = () => [...$("fields").querySelectorAll("textarea")];

function askForKey(message) {
  $("key-form").hidden = false;
  $("key").focus();
  $("key").select();
  throw new Problem(message);
}

async function call(path, body, signal) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  signal = AbortSignal.any([signal, AbortSignal.timeout(1000 * TIMEOUT_SECONDS)]);
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Problem("The server did not answer. Check that ave-serve is still running, and try again.");
  });
  const content = await response.json().catch(() => null);
  if (response.ok && content) return content;
  if (response.status === 401) askForKey(key ? "That key is wrong. Check it, and try again." : "");
  if (response.status === 422) throw new Problem(`The server cannot use this input: ${content?.detail}`);
  throw new Problem(FAILURES[response.status] ?? `The server failed, with status ${response.status}. Try again.`);
}

// Drops the result and any request that is under way, so that neither is taken for the answer to what the form now says.
function reset() {
  pending?.abort();
  $("result").hidden = $("retry").hidden = true;
  $("problem").textContent = $("status").textContent = "";
  $("submit").removeAttribute("aria-busy");
}

async function attempt(status, request, show) {
  reset();
  const { signal } = pending = new AbortController();
  $("status").textContent = status;
  $("submit").setAttribute("aria-busy", "true");
  try {
    const content = await request(signal);
    if (signal.aborted) return;
    $("status").textContent = "";
    $("submit").removeAttribute("aria-busy");
    show(content);
    $("result").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (signal.aborted) return;
    reset();
    $("problem").textContent = error instanceof Problem ? error.message : "The server's reply could not be read. Try again.";
    if ($("problem").textContent) $("problem").scrollIntoView({ block: "nearest" });
    $("retry").hidden = Boolean(model) || !$("key-form").hidden;
  }
}

function loadModel() {
  return attempt("Loading…", signal => {
    // No server takes such a key, and fetch would refuse to send it.
    if (/[^ -~]/.test(key)) askForKey("That key is wrong. Check it, and try again.");
    return call("model", undefined, signal);
  }, showForm);
}

function showForm(description) {
  const typed = boxes().map(box => box.value), hadKeyForm = !$("key-form").hidden;
  model = description;
  const asks = model.takes_questions, categories = Object.keys(model.categories);
  $("purpose").textContent = (asks
    ? "Enter a text and a question. The model answers with words of the text."
    : "Enter a product's text to see what the model would put in each attribute's cell.") + " Nothing that you enter is stored.";
  const names = model.fields.length > 1 ? model.fields : [""];
  $("fields").replaceChildren(...names.map((name, at) => make("label", {},
    name ? name[0].toUpperCase() + name.slice(1) : asks ? "Text" : "Product text",
    make("textarea", { name, rows: 3, value: typed[at] ?? "" }))));
  const examples = asks ? QUESTION_EXAMPLES : model.examples.map(text => ({ text }));
  $("examples").hidden = !examples.length;
  $("examples").replaceChildren(make("span", { className: "muted small" }, "Or try:"),
    ...examples.map(it => make("button", { type: "button", onclick: () => tryExample(it) }, it.question ?? it.text)));
  $("question-row").hidden = !asks;
  $("category-row").hidden = categories.length < 2;
  $("category").replaceChildren(new Option("Let the model infer it", ""), ...categories.map(name => new Option(name, name)));
  $("names").replaceChildren(...model.attributes.map(name => new Option(name)));
  $("attributes-help").textContent = "Put commas between them. " + (asks
    ? "They are looked for when there is no question."
    : `Left empty, it looks for all that fit, of the ${count(model.attributes.length, "attribute")} that it knows.`);
  $("submit").textContent = asks ? "Answer" : "Find values";
  $("key-form").hidden = true;
  $("form").hidden = false;
  if (hadKeyForm) boxes()[0].focus();
}

function tryExample({ text, question = "" }) {
  boxes().forEach((box, at) => box.value = at ? "" : text);
  $("question").value = question;
  $("category").value = $("attributes").value = "";
  $("form").requestSubmit();
}

// A trained name may have commas of its own.
function typedAttributes() {
  const own = new Map(model.attributes.map(name => [fold(name), name])), parts = $("attributes").value.split(","), names = [];
  while (parts.length) {
    const length = parts.findLastIndex((_, at) => own.has(fold(parts.slice(0, at + 1).join()))) + 1 || 1;
    const name = parts.splice(0, length).join().trim();
    if (name) names.push(own.get(fold(name)) ?? name);
  }
  return names;
}

function refuse(message, field) {
  reset();
  $("problem").textContent = message;
  field.closest("details")?.setAttribute("open", "");
  field.focus();
  $("problem").scrollIntoView({ block: "nearest" });
}

function submit() {
  const fields = Object.fromEntries(boxes().map(box => [box.name, box.value])), text = fields[""] ?? fields;
  const question = $("question").value.trim(), attributes = typedAttributes(), category = $("category").value;
  if (!Object.values(fields).some(part => part.trim())) return refuse("Enter a text first, or choose an example.", boxes()[0]);
  if (attributes.some(name => name.length > 200)) return refuse("An attribute's name can have 200 characters at most.", $("attributes"));
  if (!model.takes_questions && attributes.some(name => name.endsWith("?") && !model.attributes.includes(name))) {
    return refuse("This model was trained on products, and does not take questions. Name an attribute instead.", $("attributes"));
  }
  if (question) {
    return attempt("Working…", signal => call("answer", { question, context: text }, signal), it => showAnswer(fields, it.results[0]));
  }
  if (!attributes.length && !model.attributes.length) return refuse("Enter a question.", $("question"));
  const body = { text, ...(attributes.length && { attributes }), ...(category && { category }) };
  attempt("Working…", signal => call("fill", body, signal), it => showValues(fields, it.results[0], it.inferred_categories[0]));
}

function showAnswer(fields, span) {
  show(fields, span ? [span] : [], span ? [row("Answer", span.text, span.confidence)] : [], [], []);
  $("status").textContent = span ? "Found an answer." : "The model found no answer in this text.";
}

function showValues(fields, values, category) {
  const names = Object.keys(values), notes = [];
  const found = names.filter(name => values[name]).sort((a, b) => values[b].confidence - values[a].confidence);
  const untrained = names.filter(name => !model.attributes.includes(name));
  if (category && !$("category-row").hidden) notes.push(make("p", { className: "notice" }, "Inferred category: ", make("b", {}, category)));
  if (untrained.length && !model.takes_questions) {
    notes.push(make("p", { className: "notice warn" }, `The model was not trained on ${untrained.join(", ")}, so it can only guess from the name.`));
  }
  const rows = found.map(name => {
    const { values: all, confidence, source, evidence } = values[name];
    const from = SOURCES[source] + (source === "converted" ? ` “${evidence?.text ?? "the text"}”.` : ".");
    return row(name, all.join(", "), confidence, from + (confidence < MIN_CONFIDENCE ? " Too unsure to be written by default." : ""));
  });
  show(fields, found.map(name => values[name].evidence).filter(Boolean), rows, notes, names.filter(name => !values[name]));
  $("status").textContent = found.length ? `Found ${count(found.length, "value")}.` : "The model found no values in this text.";
}

function row(name, value, confidence, remark) {
  const badge = make("span", { className: `badge ${confidence < MIN_CONFIDENCE ? "warn" : "good"}` }, `${Math.floor(100 * confidence)}% sure`);
  return make("li", {}, make("span", { className: "muted" }, name), make("b", {}, value), make("span", { className: "row" }, badge),
    remark ? make("span", { className: "muted small" }, remark) : "");
}

function show(fields, spans, rows, notes, blank) {
  $("notes").replaceChildren(...notes);
  $("marked").replaceChildren(...Object.entries(fields).filter(([, text]) => text.trim())
    .map(([name, text]) => marked(text, spans.filter(span => (span.field ?? "") === name))));
  $("values").replaceChildren(...rows);
  $("blank").hidden = !blank.length;
  $("blank").open = false;
  $("blank").firstElementChild.textContent = `No value for ${count(blank.length, "attribute")}`;
  $("blank").lastElementChild.textContent = blank.join(", ");
  $("result").hidden = false;
}

function marked(text, spans) {
  // Offsets count code points, and a JavaScript string counts UTF-16 units.
  const characters = Array.from(text);
  const cuts = [...new Set([0, characters.length, ...spans.flatMap(span => [span.start, span.end])])].sort((a, b) => a - b);
  return make("p", {}, ...cuts.slice(1).map((end, at) => {
    const piece = characters.slice(cuts[at], end).join("");
    return spans.some(span => span.start < end && end <= span.end) ? make("mark", {}, piece) : piece;
  }));
}

$("form").oninput = reset;
$("form").onsubmit = event => {
  event.preventDefault();
  submit();
};
$("key-form").onsubmit = event => {
  event.preventDefault();
  key = $("key").value.trim();
  key ? loadModel() : refuse("Enter the key first.", $("key"));
};
$("retry").onclick = loadModel;
loadModel();
