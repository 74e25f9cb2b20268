export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #eef3f5; --card: #fff; --text: #14262e; --soft: #51656e; --edge: #8499a3;
  --accent: #0a6c8a; --wash: #e6f4f8; --good: #17703f; --bad: #b3261e;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d161a; --card: #16242b; --text: #e6eff2; --soft: #9db1ba; --edge: #5d7682;
    --accent: #5cc6e6; --wash: #1b333d; --good: #6fd89b; --bad: #ff9a90;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; min-height: 100vh; padding: 1rem; display: grid; place-items: center;
  background: var(--page); color: var(--text); font: 1rem/1.5 system-ui, sans-serif;
}
main {
  width: 100%; max-width: 32rem; padding: clamp(1.25rem, 6vw, 2.25rem); border-radius: 1rem;
  background: var(--card); box-shadow: 0 0.5rem 2rem #00000014; overflow-wrap: anywhere;
}
h1 { margin: 0.25rem 0 0.5rem; font-size: 1.5rem; line-height: 1.25; }
p { margin: 0; color: var(--soft); }
.brand { color: var(--accent); font-size: 0.8rem; font-weight: 700; letter-spacing: 0.1em; text-transform: uppercase; }
#zone {
  position: relative; display: grid; justify-items: center; margin-top: 1.5rem; padding: 2.25rem 1rem;
  border: 2px dashed var(--edge); border-radius: 0.75rem; cursor: pointer;
}
#zone:hover, #zone.over { border-color: var(--accent); background: var(--wash); }
#zone:focus-within { outline: 3px solid var(--accent); outline-offset: 3px; }
#zone.busy { opacity: 0.5; cursor: progress; }
#zone span { color: var(--accent); text-decoration: underline; }
input { position: absolute; width: 1px; height: 1px; opacity: 0; }
svg {
  width: 2.25rem; margin-bottom: 0.5rem; fill: none; stroke: var(--accent);
  stroke-width: 1.75; stroke-linecap: round; stroke-linejoin: round;
}
#transfer, #status:not(:empty) { margin-top: 1rem; }
.line { display: flex; justify-content: space-between; gap: 1rem; }
.line span { color: var(--soft); white-space: nowrap; font-variant-numeric: tabular-nums; }
progress { width: 100%; accent-color: var(--accent); }
#waiting { margin-top: 1.25rem; padding: 0.75rem 1rem; border: 1px solid var(--good); border-radius: 0.75rem; }
#waiting strong { color: var(--good); }
#waiting p { margin-top: 0.25rem; font-size: 0.9rem; }
#waiting-name:empty { display: none; }
#status.bad { color: var(--bad); }
`;
