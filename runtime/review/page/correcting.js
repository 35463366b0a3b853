// The dialog in which a value is chosen from the column's, typed, or selected in the text.
let correcting = null;
let lastSearch = 0;

function openCorrection(row) {
  const item = row.item;
  correcting = { row, item };
  $("correcting-title").textContent = `Correct ${item.attribute}`;
  $("correcting-now").textContent = item.title.join("") + (item.value ? ` — now: ${item.value}` : "");
  $("correction").value = $("product-text").value = $("correction-problem").textContent = "";
  $("choices").replaceChildren();
  $("correcting").showModal();
  $("correction").focus();
  showChoices();
}

// Words that were selected take the column's spelling, if it has them.
async function showChoices({ respell = false } = {}) {
  const search = $("correction").value, turn = ++lastSearch;
  try {
    const { text, values, closed, more } = await call("choices", { number: correcting.item.number, search });
    if (turn !== lastSearch) return;
    if (!$("product-text").value) Object.assign($("product-text"), { value: text, selectionStart: 0, selectionEnd: 0 });
    if (respell && values[0]?.toLowerCase() === search.toLowerCase()) $("correction").value = values[0];
    const hint = closed ? "This cell takes only these values." : "Type it, or choose one of the column's. Put a semicolon between several.";
    $("correction-hint").textContent = hint + (more ? " Type to find more." : "");
    const buttons = values.map((value, at) => make("button", { type: "button", tabIndex: at ? -1 : 0, onclick: () => saveCorrection(value) }, value));
    const none = make("span", { className: "muted small" }, closed ? "None of them has these letters." : "This would be a new value in the column.");
    $("choices").replaceChildren(...buttons.length || !search ? buttons : [none]);
  } catch (error) {
    $("correction-problem").textContent = error.message;
  }
}

function saveCorrection(correction) {
  const own = correcting;
  if (own.isSaving) return;
  own.isSaving = true;
  inTurn(async () => {
    await decide("correct", own.item, correction);
    $("correcting").close();
    moveFrom(own.row, 1);
  }, "Not saved.", $("correction-problem")).then(() => { own.isSaving = false; });
}

function takeSelection() {
  const { value, selectionStart, selectionEnd } = $("product-text");
  const words = value.slice(selectionStart, selectionEnd).replace(/\s+/g, " ").replace(/^[ ,;:]+|[ ,;:]+$/g, "");
  if (words && words.toLowerCase() !== $("correction").value.toLowerCase()) {
    $("correction").value = words;
    correcting.respelled = showChoices({ respell: true });
  }
}

$("correction-form").onsubmit = async event => {
  event.preventDefault();
  await correcting.respelled;
  saveCorrection($("correction").value);
};
$("correction").oninput = () => showChoices();
$("no-value").onclick = () => saveCorrection("n/a");
$("cancel").onclick = () => $("correcting").close();
// A read-only field would show no caret to select with.
$("product-text").onbeforeinput = event => event.preventDefault();
$("product-text").onselect = $("product-text").onkeyup = $("product-text").onpointerup = takeSelection;
$("correcting").onkeydown = event => {
  const buttons = [...$("choices").querySelectorAll("button")], at = buttons.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (event.target === $("product-text") && event.key === "Enter") {
    takeSelection();
    $("correction-form").requestSubmit();
  } else if (event.target === $("correction") && event.key === "ArrowDown") buttons[0]?.focus();
  else if (at >= 0 && step) (at + step < 0 ? $("correction") : buttons[at + step])?.focus();
  else return;
  event.preventDefault();
};
