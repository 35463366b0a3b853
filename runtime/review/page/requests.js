"use strict";
// Talking to the server. Requests go one at a time, so that a quick typist's decisions arrive in order.
const $ = id => document.getElementById(id);
const number = count => count.toLocaleString("en");
const counted = (count, word) => `${number(count)} ${word}${count === 1 ? "" : "s"}`;
let queue = Promise.resolve();
let waiting = 0;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(child => child));
  return element;
}

async function call(path, body = {}) {
  const key = $("key").value.trim();
  const headers = { "Content-Type": "application/json", "Review-Run": document.documentElement.dataset.run };
  if (key) headers.Authorization = "Bearer " + key.replace(/[^ -~]/g, "?");
  let response, content;
  try {
    response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    content = await response.json();
  } catch {
    throw new Error("There is no answer from ave-review. If it has stopped, start it again and reload this page. Earlier decisions are saved.");
  }
  if (response.status === 401) {
    $("review").hidden = $("write").hidden = true;
    $("key-form").hidden = false;
    $("key").select();
    $("key").focus();
    throw new Error(key ? "That key is wrong. Check it, and try again." : "");
  }
  if (!response.ok) throw new Error(content.detail);
  return content;
}

// A failure stays on the screen until the next thing that the reviewer does succeeds.
function inTurn(work, failed = "", alert = $("problem")) {
  waiting += 1;
  const failures = inTurn.failures;
  queue = queue.then(async () => {
    try {
      await work();
      if (failures === inTurn.failures) alert.textContent = "";
    } catch (error) {
      inTurn.failures += 1;
      if (failed) $("status").textContent = "";
      alert.textContent = error.message && `${failed} ${error.message}`.trim();
    }
    waiting -= 1;
  });
  return queue;
}
inTurn.failures = 0;
