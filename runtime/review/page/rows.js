// Drawing the list and the side panels. Every text goes in as text, never as markup.
const BADGES = {
  to_write: ["good", "will be written"], held_back: ["warn", "held back"],
  accepted: ["good", "✓ accepted"], corrected: ["good", "✓ corrected"], blank: ["good", "✓ stays blank"],
};
const isSettled = item => ["accepted", "corrected", "blank"].includes(item.state);
const isOpen = item => ["to_write", "held_back"].includes(item.state);
const percent = (part, whole = 1) => `${part >= whole ? 100 : Math.min(Math.round(100 * part / whole), 99)}%`;
const marked = ([before, words, after]) => [before, words && make("mark", {}, words), after];

function drawRow(row, item) {
  const hadFocus = row.contains(document.activeElement);
  const button = (label, action) => make("button", { type: "button", tabIndex: -1, onclick: () => act(action, row) }, label);
  const picture = item.picture && make("a", { href: item.picture, target: "_blank", rel: "noopener noreferrer", tabIndex: -1 }, "picture");
  const [tone, badge] = BADGES[item.state] ?? [];
  const odds = item.source ? `${percent(item.confidence)}, ${item.source} ` : "";
  const reason = item.reason === "below the minimum confidence" ? "" : item.reason;
  row.item = item;
  // In a group, the heading has the value, and a proposal takes one line.
  const isOfGroup = isOpen(item) && item.value === view.group?.value;
  row.className = `item ${item.state} ${view.group ? "compact" : ""}`;
  row.removeAttribute("aria-busy");
  row.replaceChildren(
    make("div", {},
      make("bdi", {}, ...marked(item.title)), " ",
      make("span", { className: "small muted id" }, item.id ?? `row ${item.row}`, picture && " · ", picture),
      item.passage && make("div", { className: "small muted", dir: "auto" }, ...marked(item.passage))),
    make("div", {},
      make("div", { className: isOfGroup ? "visually-hidden" : "" }, make("span", { className: "muted" }, `${item.attribute}: `),
        item.value ? make("b", {}, make("bdi", {}, item.value)) : make("i", {}, item.state === "blank" ? "none" : "no proposal")),
      make("div", { className: "small muted" }, odds, badge && make("span", { className: `badge ${tone}` }, badge)),
      reason && make("div", { className: "small warn" }, isSettled(item) ? `cannot be written: ${reason}` : reason),
      item.rejected.length > 0 && make("div", { className: "small bad" }, "rejected: ", make("s", {}, item.rejected.join(", ")))),
    make("div", { className: "actions" },
      isOpen(item) && button("Accept", "accept"),
      isOpen(item) && button("Reject", "reject"),
      (isSettled(item) || (!isOpen(item) && item.rejected.length > 0)) && button("Reopen", "reopen"),
      item.state === "empty" && button("Has none", "none"),
      button("Correct", "correct")));
  if (hadFocus) row.focus({ preventScroll: true });
  setTabStop(row, row.tabIndex === 0);
  return row;
}

// Of all rows, only the current one and its buttons are in the order of the Tab key.
function setTabStop(row, isStop) {
  for (const element of [row, ...row.querySelectorAll("button, a")]) element.tabIndex = isStop ? 0 : -1;
}

// It is left alone if nothing has changed, and otherwise keeps the focus.
function drawPanel(panel, data, draw) {
  const signature = JSON.stringify(data);
  if (panel.signature === signature) return;
  const focused = panel.contains(document.activeElement) && document.activeElement.value;
  panel.signature = signature;
  panel.replaceChildren(...draw());
  if (focused !== false) [...panel.querySelectorAll("button")].find(button => button.value === focused)?.focus();
}

function drawAttributes(attributes) {
  drawPanel($("attributes"), attributes, () => attributes.map(({ name, cells, before, after }) => {
    const bar = make("div", { className: "bar", style: `--before: ${100 * before / cells}%; --after: ${100 * after / cells}%` });
    const share = filled => make("td", { className: "number", title: `${number(filled)} of ${number(cells)}` }, percent(filled, cells));
    return make("tr", {}, make("th", { scope: "row" }, name, bar), share(before), share(after));
  }));
  const names = attributes.map(it => it.name), chosen = $("attribute").value;
  drawPanel($("attribute"), names, () => [new Option("Any", ""), ...names.map(name => new Option(name, name, false, name === chosen))]);
}

function drawGroups(listing, current) {
  const entry = (group, size, ...label) => {
    const ariaCurrent = String(group?.group === current?.group);
    const button = make("button", { type: "button", value: group?.group ?? "all", ariaCurrent, onclick: () => openGroup(group) },
      make("span", {}, ...label), make("span", { className: "number muted" }, ` ${number(size)}`));
    button.tabIndex = ariaCurrent === "true" || !group ? 0 : -1;
    return make("li", {}, button);
  };
  drawPanel($("groups"), [listing.groups, listing.all, current], () => [
    entry(null, listing.all, "All"),
    ...listing.groups.map(it => entry(it, it.size, make("span", { className: "muted" }, `${it.attribute}: `), it.value || "no value")),
  ]);
  $("other-groups").textContent = listing.other_groups ? `Search, or choose an attribute, for ${counted(listing.other_groups, "smaller group")}.` : "";
}
