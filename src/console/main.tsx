import './styles/base.css';
import './styles/shell.css';
import './styles/components.css';
import { render } from 'preact';
import { SignIn } from './sign-in/sign-in.tsx';

render(<SignIn />, document.body);
