import { describe } from 'vitest';
import { storeSuite } from './suite.ts';

describe('the folder store', () => storeSuite(() => ({})));
