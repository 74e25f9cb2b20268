/** Runs in the browser. It uses XMLHttpRequest because `fetch` does not report an upload's progress. */
export const SCRIPT = `
const byId = (id) => document.getElementById(id);
const [zone, input, transfer, fileName, amount, bar, report, waiting] =
  ['zone', 'file', 'transfer', 'name', 'amount', 'bar', 'status', 'waiting'].map(byId);
const maxBytes = Number(input.dataset.maxBytes);
let busy = false;

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return (bytes / 1000 ** power).toFixed(power ? 1 : 0) + ' ' + ['B', 'kB', 'MB', 'GB', 'TB'][power];
}

function say(text, tone = '') {
  report.textContent = text;
  report.className = tone;
}

function showWaiting(name, bytes) {
  byId('waiting-name').textContent = name;
  byId('waiting-size').textContent = size(bytes);
  waiting.hidden = false;
}

function hasEnded(status) {
  return status === 403 || status === 404;
}

// The link may have been used, or have expired, while the person was with their agent.
async function reloadIfEnded() {
  if (busy || document.hidden) return;
  const response = await fetch(location.href, { method: 'HEAD' }).catch(() => undefined);
  if (!busy && hasEnded(response?.status)) location.reload();
}

function refusal({ status, response }) {
  if (status === 0) return 'The connection broke. Choose the file again to retry.';
  const next = hasEnded(status) ? 'This file was not taken. Ask your agent for a new link.' : 'Choose a file to try again.';
  return (response?.message ?? 'The server answered with status ' + status + '.') + ' ' + next;
}

function send(files) {
  if (busy || files.length === 0) return;
  const [file] = files;
  transfer.hidden = true;
  if (files.length > 1) return say('This link takes one file.', 'bad');
  if (file.size === 0) return say('That file is empty.', 'bad');
  if (file.size > maxBytes) {
    return say('That file has ' + size(file.size) + ', and this link takes at most ' + size(maxBytes) + '.', 'bad');
  }
  const show = (sent) => {
    bar.value = sent / file.size;
    amount.textContent = size(sent) + ' of ' + size(file.size);
  };
  const request = new XMLHttpRequest();
  request.open('PUT', location.href);
  request.setRequestHeader('file-name', encodeURIComponent(file.name));
  request.responseType = 'json';
  request.upload.onprogress = ({ loaded }) => show(loaded);
  request.upload.onload = () => say('Storing the file…');
  request.onloadend = () => {
    busy = zone.classList.toggle('busy', false);
    transfer.hidden = true;
    if (hasEnded(request.status)) waiting.hidden = true;
    if (request.status !== 200) return say(refusal(request), 'bad');
    say('');
    showWaiting(file.name, file.size);
  };
  busy = zone.classList.toggle('busy', true);
  fileName.textContent = file.name;
  transfer.hidden = false;
  show(0);
  say('Sending. Keep this page open.');
  request.send(file);
}

input.addEventListener('click', (event) => busy && event.preventDefault());
input.addEventListener('change', () => {
  send([...input.files]);
  input.value = '';
});
for (const type of ['dragover', 'dragleave', 'drop']) {
  addEventListener(type, (event) => {
    event.preventDefault();
    zone.classList.toggle('over', type === 'dragover');
    if (type === 'drop') send([...event.dataTransfer.files]);
  });
}
addEventListener('beforeunload', (event) => busy && event.preventDefault());
addEventListener('focus', reloadIfEnded);
document.addEventListener('visibilitychange', reloadIfEnded);
if (waiting.dataset.bytes) showWaiting(waiting.dataset.name, Number(waiting.dataset.bytes));
`;
