/** Runs in the browser. It uses XMLHttpRequest because `fetch` does not report an upload's progress. */
export const SCRIPT = `
const [zone, input, transfer, fileName, amount, bar, report] =
  ['zone', 'file', 'transfer', 'name', 'amount', 'bar', 'status'].map((id) => document.getElementById(id));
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

function refusal({ status, response }) {
  if (status === 0) return 'The connection broke. Choose the file again to retry.';
  const next = status === 403 || status === 404 ? 'Ask your agent for a new link.' : 'Choose a file to try again.';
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
    transfer.hidden = request.status !== 200;
    if (request.status !== 200) return say(refusal(request), 'bad');
    show(file.size);
    say('The file has arrived. Tell your agent that it is ready. Until then, another file would replace it.', 'good');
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
`;
