// Light or dark: as the system has it, until the user chooses.

const root = document.documentElement;
root.style.colorScheme = localStorage.getItem("theme") ?? "";

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
  root.style.colorScheme = wanted === system ? "" : wanted;
  localStorage.setItem("theme", root.style.colorScheme);
}
