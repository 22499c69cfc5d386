// Comforts for every page. Each page works without them.

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme; // before the first paint

const openMenus = () => document.querySelectorAll(".reason[open], .projects[open]");

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = next;
  if (next === system) localStorage.removeItem("theme");
  else localStorage.theme = next;
  dispatchEvent(new Event("themechange"));
}

function goToSearch() {
  const question = document.getElementById("question");
  const search = document.querySelector('.rail a[href^="/search"]');
  if (question) question.select();
  else if (search) location.href = `${search.href}#question`;
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    goToSearch();
  } else if (event.key === "Escape") {
    for (const menu of openMenus()) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  }
});

addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) switchTheme();
  for (const menu of openMenus()) menu.open = menu.contains(target);
});

addEventListener("toggle", ({ target }) => {
  if (target.matches(".reason[open]")) target.querySelector("[name=why], textarea").focus();
}, true);

// A double click sends a change once. The server would also know the second for a repeat.
const REPEAT_MS = 2000;
let sentAt = -REPEAT_MS;
addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < REPEAT_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
