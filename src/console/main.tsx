import './styles/base.css';
import './styles/shell.css';
import './styles/components.css';
import { render } from 'preact';
import { App } from './shell/app.tsx';

render(<App />, document.body);
