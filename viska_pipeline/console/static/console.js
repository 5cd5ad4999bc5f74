// Conveniences. Every page and form also works without them.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
// As long as `unseen` in the stylesheet, which holds the pointer off in the same way.
const UNSEEN_MS = 700;
let edited = false;
let drawnAt = performance.now();
let lastKey = "";

function refuse(form, reason, question = {}) {
  const line = document.createElement("p");
  line.className = "refusal";
  line.setAttribute("role", "alert");
  // A field is called what its label calls it, and the first that is wrong takes the cursor.
  const wrong = [];
  const text = reason.replaceAll("Value error, ", "").replace(/(^|; )(?:body\.|query\.)?(\w+): /g, (_, start, name) => {
    const field = form.elements[name];
    const label = field?.labels?.[0]?.firstChild.textContent.trim();
    if (label) wrong.push(Object.assign(field, { ariaInvalid: "true" }));
    return `${start}${label || name}: `;
  });
  wrong[0]?.focus();
  // A file's name keeps its case.
  line.textContent = /^\S*\w\.\w/.test(text) ? text : text[0].toUpperCase() + text.slice(1);
  // A question is answered by sending the same form again.
  if (question.again) {
    const yes = Object.assign(document.createElement("button"), { textContent: question.yes });
    yes.setAttribute("formaction", question.again);
    line.append(" ", yes);
  }
  form.append(line);
  line.scrollIntoView({ block: "nearest" });
}

// A form is known by what it acts on, and a queue's item by its first form.
const itemOf = (form) => form.closest("article") ?? form.closest(".choice");
const nameOf = (form) =>
  [form.getAttribute("action"), ...all("[type=hidden]:not([name=action], [name=request_id])", form).map((each) => each.value)].join();
const formsOf = (root) => all("form[method=post]", root);

function keepTyping(old, fresh) {
  for (const field of all("textarea, select, input:not([type=hidden], [type=file])", old)) {
    const twin = all("[name]", fresh).find((each) => each.name === field.name && (each.value === field.value || !field.matches("[type=checkbox], [type=radio]")));
    if (!twin || !("typed" in field.dataset)) continue;
    Object.assign(twin, { value: field.value, checked: field.checked }).dataset.typed = "";
  }
  if (old.closest("details")?.open) fresh.closest("details")?.setAttribute("open", "");
}

// Draws the page again around the form that acted. An item that has left keeps its room, so that
// no other slides under the pointer.
async function redraw(acted) {
  const text = await (await fetch(location.href, { headers: { Accept: "text/html" } })).text();
  const body = new DOMParser().parseFromString(text, "text/html").body;
  const fresh = new Map(formsOf(body).map((form) => [nameOf(form), form]));
  const twinOf = (item) => formsOf(item).map((form) => fresh.get(nameOf(form))).find(Boolean);
  for (const form of formsOf(document)) {
    if (form !== acted && fresh.has(nameOf(form))) keepTyping(form, fresh.get(nameOf(form)));
  }
  const [item, notice, scrolled] = [itemOf(acted), body.querySelector(".notice"), scrollY];
  const was = item?.getBoundingClientRect();
  let place = item && twinOf(item) && itemOf(twinOf(item));
  const stays = Boolean(place);
  const queue = item ? [...item.parentElement.children] : [];
  const drawn = queue.map((each) => twinOf(each) && itemOf(twinOf(each)));
  queue.forEach((each, at) => {
    if (each === item ? stays : !each.matches(".gone")) return;
    const room = Object.assign(document.createElement("div"), { className: "gone" });
    room.style.height = `${each.getBoundingClientRect().height}px`;
    room.textContent = each === item ? "" : each.textContent;
    const [before, after] = [drawn.slice(0, at).findLast(Boolean), drawn.slice(at).find(Boolean)];
    before ? before.after(room) : after?.before(room);
    if (before || after) drawn[at] = room;
    if (each === item) place = drawn[at];
  });
  if (notice) place?.append(notice);
  document.body.replaceWith(body);
  all("form[data-headers]").forEach(offerJoins);
  drawnAt = performance.now();
  scrollTo(0, scrolled);
  if (!place) return;
  scrollBy(0, place.getBoundingClientRect().top - was.top);
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
}

// A refusal appears inside its form, so nothing that was typed is lost.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || "plain" in form.dataset) return remember(form);
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (document.body.ariaBusy || (question && !confirm(question))) return;
  document.body.ariaBusy = "true";
  const fields = new FormData(form, event.submitter);
  all(".refusal").forEach((line) => line.remove());
  all("[aria-invalid]").forEach((field) => (field.ariaInvalid = null));
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  try {
    const answer = await (await fetch(url, { method: "POST", body })).json();
    if (answer.ok) {
      sessionStorage.actedBy = lastKey;
      if (answer.next !== location.pathname + location.search) return location.assign(answer.next);
      return await redraw(form).catch(() => location.reload());
    }
    refuse(form, answer.reason, answer);
  } catch {
    refuse(form, "The console did not answer. Check whether this took effect before you repeat it.");
  }
  // Or choosing the same file again, once it is mended, would do nothing.
  all("input[type=file]", form).forEach((input) => (input.value = ""));
  document.body.ariaBusy = null;
});

// A form that loads a page, such as a search, comes back with its mistake if that page refuses it.
function remember(form) {
  const typed = [...form.elements].map((field) => field.value);
  sessionStorage.sent = JSON.stringify({ from: location.href, at: [...document.forms].indexOf(form), typed });
}

addEventListener("pageshow", () => {
  document.body.ariaBusy = null;
  const sent = JSON.parse(sessionStorage.sent ?? "{}");
  const reason = document.querySelector("[data-mistake]")?.textContent;
  delete sessionStorage.sent;
  if (reason && !sent.reason && sent.from?.split("#")[0] === document.referrer) {
    sessionStorage.sent = JSON.stringify({ ...sent, reason });
    history.back();
  } else if (sent.reason && sent.from === location.href && document.forms[sent.at]) {
    const form = document.forms[sent.at];
    [...form.elements].forEach((field, at) => field.matches("input, select") && (field.value = sent.typed[at]));
    all(".refusal").forEach((line) => line.remove());
    refuse(form, sent.reason);
  }
});

document.addEventListener("pointerdown", () => (lastKey = ""));
document.addEventListener("input", ({ target }) => {
  edited = true;
  target.dataset.typed = "";
});
document.addEventListener("change", ({ target }) => {
  if ("submits" in target.dataset) target.form.requestSubmit();
});

// A comma split one cell in two: join it to the next, and move the rest up.
const cellsOf = (form) => all("input[name^=cell]", form);
const beforeJoins = new Map();
const joinsOf = (form) => beforeJoins.get(nameOf(form)) ?? beforeJoins.set(nameOf(form), []).get(nameOf(form));

function offerJoins(form) {
  const fits = cellsOf(form).length - joinsOf(form).length <= form.dataset.headers;
  all("[data-join]", form).forEach((button) => (button.hidden = fits));
  all("[data-unjoin]", form).forEach((button) => (button.hidden = !joinsOf(form).length));
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-join], [data-unjoin]")) return;
  target.getAnimations().forEach((hold) => (hold.currentTime = 0));
  const [cells, joins] = [cellsOf(target.form), joinsOf(target.form)];
  let values = cells.map((cell) => cell.value);
  if (target.dataset.join) {
    joins.push([...values]);
    const pair = values.splice(Number(target.dataset.join), 2);
    // The comma was a thousands separator.
    const comma = /\d,\d{3}(\.\d+)?$/.test(pair.join()) ? "," : ", ";
    values.splice(Number(target.dataset.join), 0, pair.filter(Boolean).join(comma));
  } else values = joins.pop();
  cells.forEach((cell, at) => (Object.assign(cell, { value: values[at] ?? "" }).dataset.typed = ""));
  offerJoins(target.form);
});

// The key that acted, struck twice or held down, must not act on the next item too.
addEventListener("keydown", (event) => {
  lastKey = event.key;
  const isEarly = event.repeat || performance.now() - drawnAt < UNSEEN_MS;
  if (!isEarly || event.key !== sessionStorage.actedBy) return;
  if (event.target.matches(event.key === "Enter" ? "textarea" : "input, textarea")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.body.ariaBusy) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (document.querySelector(":popover-open")) return;
  const step = { j: 1, k: -1 }[event.key];
  const rows = all("[data-row]");
  if (step && rows.length) {
    rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
    return;
  }
  const keyed = all("[data-key]").find((each) => each.dataset.key === event.key);
  const control = keyed ?? (event.key === "/" && document.querySelector("[data-finds]"));
  if (!control || event.repeat) return;
  event.preventDefault();
  control.matches("input") ? control.select() : control.click();
});

const seconds = document.querySelector("[data-refresh]")?.dataset.refresh;
if (seconds) setInterval(() => edited || document.body.ariaBusy || location.reload(), 1000 * seconds);
