// Redraws the profile's budget as values change. The server does the sums, by the game's own rules.
"use strict";
document.addEventListener("DOMContentLoaded", () => {
  const panel = document.getElementById("timmy-budget");
  if (!panel) return;
  const form = panel.closest("form");
  let timer;
  let latest = 0;

  async function redraw() {
    const request = ++latest;
    const response = await fetch(panel.dataset.url, {
      method: "POST",
      body: new FormData(form),
      redirect: "error", // to the login page
    }).catch(() => null);
    const html = response?.ok ? await response.text() : null;
    if (request !== latest) return;
    if (html === null) panel.textContent = "The server did not answer, so the budget is unknown.";
    else panel.innerHTML = html;
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(redraw, 300);
  });
});
