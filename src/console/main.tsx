// The entry point of the web console, a single page that talks to the server's HTTP API.
import { render } from 'preact';
import { App } from './shell/app.tsx';

render(<App />, document.body.appendChild(document.createElement('div')));
