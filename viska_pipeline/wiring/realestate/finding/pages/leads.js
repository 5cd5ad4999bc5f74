// Ticking rows: all of the page at once, or the focused one by its key.
"use strict";

document.addEventListener("change", ({ target }) => {
  if (!("ticks" in target.dataset)) return;
  for (const box of target.form.querySelectorAll("td [type=checkbox]")) box.checked = target.checked;
});

document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  if (key !== "x" || ctrlKey || metaKey || !target.matches("[data-row]")) return;
  target.closest("tr").querySelector("[type=checkbox]").click();
});
