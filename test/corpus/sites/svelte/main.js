// oxlint-disable import/no-unassigned-import
import { mount } from 'svelte';
import '../../shared/shop.css';
import App from './App.svelte';

mount(App, { target: document.getElementById('app') });
