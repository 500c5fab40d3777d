// Redraws each `data-redraw` panel as its form changes. The server does the sums, by the game's rules.
"use strict";
document.addEventListener("DOMContentLoaded", () => {
  for (const panel of document.querySelectorAll("[data-redraw]")) {
    const form = panel.closest("form");
    let timer;
    let latest = 0;

    const redraw = async () => {
      const request = ++latest;
      const response = await fetch(panel.dataset.redraw, {
        method: "POST",
        body: new FormData(form),
        redirect: "error", // to the login page
      }).catch(() => null);
      const html = response?.ok ? await response.text() : null;
      if (request !== latest) return;
      if (html === null) panel.textContent = "The server did not answer, so the tokens are not counted.";
      else panel.innerHTML = html;
    };

    form.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(redraw, 300);
    });
  }

  // A `data-into` button replaces only that part of the page, since a new page forgets a chosen file.
  for (const button of document.querySelectorAll("[data-into]")) {
    button.form.addEventListener("submit", async (event) => {
      if (event.submitter !== button) return;
      event.preventDefault();
      const body = new FormData(button.form, button);
      const response = await fetch(location.href, { method: "POST", body }).catch(() => null);
      const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
      const answer = page.getElementById(button.dataset.into);
      const shown = document.getElementById(button.dataset.into);
      shown.replaceChildren(...(answer?.childNodes ?? ["The server did not answer. Try again."]));
    });
  }
});
