// Light or dark: the reader's choice, or else the system's.
import { state, update } from "./state.js";

const systemPrefersDark = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => (state.theme ? state.theme === "dark" : systemPrefersDark.matches);

export const toggleTheme = () => update({ theme: isDark() ? "light" : "dark" });

export function renderTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
}

export function startTheme() {
  systemPrefersDark.addEventListener("change", () => update({}));
}
