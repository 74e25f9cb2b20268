import { useEffect, useState } from 'preact/hooks';

type Theme = 'light' | 'dark';

const STORAGE_KEY = 'cistern.theme';
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const listeners = new Set<(theme: Theme) => void>();

const systemTheme = (): Theme => (prefersDark.matches ? 'dark' : 'light');

function currentTheme(): Theme {
  const chosen = localStorage.getItem(STORAGE_KEY);
  return chosen === 'light' || chosen === 'dark' ? chosen : systemTheme();
}

function applyTheme(): void {
  document.documentElement.style.colorScheme = currentTheme();
  for (const listener of listeners) listener(currentTheme());
}

applyTheme();
prefersDark.addEventListener('change', applyTheme);

/** Switching back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const next = currentTheme() === 'dark' ? 'light' : 'dark';
  if (next === systemTheme()) localStorage.removeItem(STORAGE_KEY);
  else localStorage.setItem(STORAGE_KEY, next);
  applyTheme();
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(currentTheme);
  useEffect(() => {
    listeners.add(setTheme);
    return () => void listeners.delete(setTheme);
  }, []);
  return theme;
}

/** The present value of one of the stylesheet's colours, for a canvas, which cannot read `var(--name)`. */
export function themeColor(name: string): string {
  const probe = document.body.appendChild(document.createElement('span'));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
