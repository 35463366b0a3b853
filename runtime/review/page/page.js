// The list and its keys. A row stays where it is once it is shown, so that nothing moves under the reviewer's hand.
const POLL_MILLISECONDS = 1500;
const rows = new Map();
const steps = [];
let view = null;
let group = null;
let listing = null;
let current = null;
let searchTimer = null;

function say(text) { $("status").textContent = text; }

function reload({ focus = false } = {}) {
  const filter = { show: $("show").value, attribute: $("attribute").value || null, source: $("source").value || null, search: $("search").value, group: group?.group ?? null };
  const wanted = { filter, order: $("order").value, group };
  $("items").ariaBusy = "true";
  return inTurn(async () => {
    const fresh = await call("list", { ...wanted, count: wanted.group ? 200 : 20 });
    view = { ...wanted, version: fresh.version };
    rows.clear();
    $("items").replaceChildren();
    $("items").ariaBusy = current = null;
    $("key-form").hidden = true;
    $("review").hidden = $("write").hidden = false;
    show(fresh);
    const first = $("items").firstElementChild;
    if (first) setCurrent(first);
    if (focus) first?.focus({ preventScroll: true });
    const top = $("list-head").getBoundingClientRect().top;
    if (focus && (top < 0 || (wanted.group && top > innerHeight / 2))) $("list-head").scrollIntoView();
  });
}

async function update(count = 0) {
  const fresh = await call("list", { filter: view.filter, order: view.order, count, shown: [...rows.keys()], since: listing.version });
  show(fresh);
  return fresh.items;
}

function show(fresh) {
  listing = fresh;
  for (const item of fresh.items) {
    rows.set(item.number, $("items").appendChild(drawRow(make("li", { tabIndex: -1 }), item)));
  }
  for (const item of fresh.changed) {
    // The proposal that is being read does not change until the reviewer has left it.
    const row = rows.get(item.number), isRead = row.contains(document.activeElement) || row.matches(":hover");
    if (isRead && isOpen(row.item) && item.stamp === row.item.stamp && item.value !== row.item.value) row.later = item;
    else redraw(item);
  }
  const { names, to_write, held_back, decided, total, more } = fresh;
  document.title = $("heading").textContent = `Review ${names.input}`;
  $("totals").textContent = `${number(decided)} decided. Of the open proposals, ${number(to_write)} will be written and ${number(held_back)} ${held_back === 1 ? "is" : "are"} held back until you accept them.`;
  $("warning").textContent = fresh.problem ? `Your decisions are safe in ${names.review}.journal, but the review file cannot be brought up to date. ${fresh.problem}` : "";
  drawAttributes(fresh.attributes);
  drawGroups(fresh, view.group);
  const name = view.group ? `${view.group.attribute}: ${view.group.value || "no value"}` : $("show").querySelector(`[value=${view.filter.show}]`).text;
  $("list-title").textContent = `${name} (${number(total)})`;
  $("accept-group").hidden = $("reject-group").hidden = !(view.group?.value && total && !["decided", "empty"].includes(view.filter.show));
  $("accept-group").textContent = (total === 1 ? "Accept it" : `Accept all ${number(total)}`) + (more ? `, with ${number(more)} not shown` : "");
  $("reject-group").textContent = total === 1 ? "Reject it" : "Reject all";
  $("more").hidden = !more;
  $("more").textContent = `Show more (${number(more)} left)`;
  $("nothing").hidden = rows.size > 0;
  const isFiltered = view.filter.search || view.filter.source || view.filter.attribute || view.group || view.filter.show !== "open";
  $("nothing").textContent = view.filter.show === "empty" && !view.filter.attribute && !fresh.has_all_blanks ? "Choose an attribute to see its blank cells."
    : isFiltered ? "Nothing matches. Change the search or the filters." : "No proposal is left to decide. Write the file to import.";
}

function redraw(item) {
  const row = rows.get(item.number);
  if (row) drawRow(row, item).later = null;
}

function openGroup(chosen) {
  group = chosen;
  return reload({ focus: true });
}

function stepGroup(step) {
  const groups = [null, ...listing.groups], at = groups.findIndex(it => it?.group === group?.group);
  // A group that has been decided has left the list, and the next has taken its place.
  const next = at < 0 ? stepGroup.at + Math.min(step, 0) : at + step;
  stepGroup.at = Math.max(Math.min(next, groups.length - 1), 0);
  openGroup(groups[stepGroup.at]).then(() => {
    // Only the panel scrolls, since on a phone it is above the list.
    const pane = $("groups").parentElement, entry = pane.querySelector("[aria-current=true]");
    if (entry) pane.scrollTop += entry.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 2;
  });
}
stepGroup.at = 1;

function setCurrent(row) {
  if (current === row) return;
  if (current) setTabStop(current, false);
  setTabStop(current = row, true);
}

function moveFrom(row, step) {
  const next = step > 0 ? row.nextElementSibling : row.previousElementSibling;
  (next ?? row).focus();
  if (!next && step > 0 && listing.more) showMore();
}

function showMore() {
  return inTurn(async () => {
    const items = await update(view.group ? 200 : 20);
    rows.get(items[0]?.number)?.focus();
  });
}

function report(outcome, done) {
  outcome.items.forEach(redraw);
  if (outcome.step) steps.push(outcome.step);
  $("undo").disabled = !steps.length;
  if (outcome.changed) $("written").textContent = "";
  const others = outcome.skipped ? `${counted(outcome.skipped, "cell")} had been decided elsewhere, and ${outcome.skipped === 1 ? "was" : "were"} left so.` : "";
  say(`${outcome.changed ? `${done} Saved.` : ""} ${others}`.trim() || "Nothing changed.");
}

async function decide(action, item, correction = "") {
  const outcome = await call("decide", { action, cells: [[item.number, item.stamp, item.value]], correction });
  const settled = outcome.items[0]?.value;
  const corrected = settled ? `Corrected to ${settled}.` : `${item.attribute} stays blank.`;
  report(outcome, { accept: `Accepted ${item.value}.`, reject: `Rejected ${item.value}.`, reopen: "Reopened.", correct: corrected }[action]);
}

function act(action, row) {
  if (row.ariaBusy) return;
  const item = row.item;
  if (action === "correct") {
    row.focus();
    return openCorrection(row);
  }
  const isPossible = { accept: isOpen(item), reject: Boolean(item.value), reopen: isSettled(item) || item.rejected.length, none: true };
  if (isPossible[action]) {
    row.ariaBusy = "true";
    const work = () => action === "none" ? decide("correct", item, "n/a") : decide(action, item);
    inTurn(work, "Not saved.").then(() => row.removeAttribute("aria-busy"));
  }
  if (action === "reopen") row.focus();
  else moveFrom(row, 1);
}

function decideGroup(action) {
  if (!view.group) return;
  const shown = view, { filter, group: { attribute, value } } = shown;
  inTurn(async () => {
    // The key may come while an undo is still bringing the group back.
    if ($("accept-group").hidden) return;
    const outcome = await call("decide-group", { action, filter, version: shown.version });
    report(outcome, `${action === "accept" ? "Accepted" : "Rejected"} ${attribute}: ${value} for ${counted(outcome.changed, "product")}.`);
    await update(200);
    if (listing.total) say(`${$("status").textContent} Left undecided: ${number(listing.total)}, new in the group or refused by the file.`);
    view.version = listing.version;
    current?.focus({ preventScroll: true });
  }, "Not saved.");
}

function undo() {
  inTurn(async () => {
    if (!steps.length) return say("There is nothing to undo.");
    const outcome = await call("undo", { step: steps.at(-1) });
    steps.pop();
    report(outcome, `Undid the decision on ${counted(outcome.changed, "cell")}.`);
    await update(view.group ? 200 : 0);
    if (view.group) view.version = listing.version;
    rows.get(outcome.items[0]?.number)?.focus();
  }, "Not undone.");
}

function write() {
  if ($("write").ariaDisabled) return;
  const label = $("write").textContent;
  Object.assign($("write"), { ariaDisabled: "true", textContent: "Writing…" });
  $("written").textContent = "";
  inTurn(async () => {
    const { cells, reviewed, notes } = await call("write");
    const summary = `Wrote ${listing.names.out}, with ${counted(cells, "new value")}. You accepted or corrected ${number(reviewed)} of them.`;
    $("written").textContent = [summary, ...notes].join("\n");
  }, "The file was not written.").then(() => Object.assign($("write"), { ariaDisabled: null, textContent: label }));
}

function openSearch() {
  $("finding").open = true;
  $("search").focus();
}

async function poll() {
  if (view && !waiting && !document.hidden && !$("review").hidden) {
    await (queue = queue.then(() => update()).catch(error => { $("warning").textContent = error.message; }));
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

document.onkeydown = event => {
  if (!view || event.altKey || event.target.closest("dialog, input, select, textarea")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const row = event.target.closest(".item"), action = { a: "accept", r: "reject", c: "correct", n: "none", o: "reopen" }[key];
  const down = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[key], across = { ArrowRight: 1, ArrowLeft: -1 }[key];
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" || event.shiftKey) return;
    undo();
  } else if (key === "a" && event.shiftKey) event.repeat || decideGroup("accept");
  else if (action && row) event.repeat || act(action, row);
  else if (down && event.target.closest("#groups")) event.target.parentElement[down > 0 ? "nextElementSibling" : "previousElementSibling"]?.firstChild.focus();
  else if (down && row) moveFrom(row, down);
  else if ((down && !event.target.closest(".pane")) || action) current?.focus();
  else if (across) stepGroup(across);
  else if (key === "u") undo();
  else if (key === "/") openSearch();
  else if (key === "?") $("help").showModal();
  else return;
  event.preventDefault();
};
$("items").addEventListener("focusin", event => setCurrent(event.target.closest(".item")));
for (const leaving of ["focusout", "pointerout"]) {
  $("items").addEventListener(leaving, event => {
    const row = event.target.closest(".item");
    if (row?.later && !row.contains(event.relatedTarget) && !row.ariaBusy && !$("correcting").open) setTimeout(() => row.later && redraw(row.later));
  });
}
$("filters").oninput = event => {
  clearTimeout(searchTimer);
  if (["attribute", "show"].includes(event.target.id)) group = null;
  searchTimer = setTimeout(reload, event.target.id === "search" ? 250 : 0);
};
$("filters").onsubmit = $("key-form").onsubmit = event => {
  event.preventDefault();
  clearTimeout(searchTimer);
  reload({ focus: true });
};
$("accept-group").onclick = () => decideGroup("accept");
$("reject-group").onclick = () => decideGroup("reject");
$("more").onclick = showMore;
$("undo").onclick = undo;
$("write").onclick = write;
$("open-help").onclick = () => $("help").showModal();
window.onbeforeunload = event => { if (document.querySelector(".item[aria-busy]")) event.preventDefault(); };
// On a phone the panels start folded, so that the first screen has proposals.
const narrow = matchMedia("(max-width: 48rem)");
narrow.onchange = () => { for (const panel of document.querySelectorAll("#review details")) panel.open = !narrow.matches; };
narrow.onchange();
reload({ focus: true });
setTimeout(poll, POLL_MILLISECONDS);
