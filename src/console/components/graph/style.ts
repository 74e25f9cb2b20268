import type cytoscape from 'cytoscape';
import { themeColor } from '../../shell/theme.ts';
import type { Tone } from '../layout.tsx';

export const FONT_SIZE = { node: 13, edge: 12 };

const TONES: Tone[] = ['accent', 'good', 'warn', 'bad'];

export function fontFamily(): string {
  return getComputedStyle(document.body).fontFamily;
}

export function stylesheet(): cytoscape.StylesheetJson {
  const font = { 'font-family': fontFamily(), label: 'data(label)' };
  return [
    {
      selector: 'node.box',
      style: {
        ...font,
        shape: 'round-rectangle',
        width: 'data(width)',
        height: 'data(height)',
        'font-size': FONT_SIZE.node,
        'line-height': 1.3,
        'text-valign': 'center',
        'text-wrap': 'wrap',
        color: themeColor('text'),
        'background-color': themeColor('card'),
        'border-color': themeColor('edge'),
        'border-width': 1,
        // Lines then go over the boxes that they pass, and do not seem to end at them.
        'z-index-compare': 'manual',
      },
    },
    { selector: 'node.joint', style: { width: 1, height: 1, 'background-color': themeColor('edge'), events: 'no' } },
    ...TONES.map((tone) => ({
      selector: `node.${tone}`,
      style: { 'background-color': themeColor(`${tone}-wash`), 'border-color': themeColor(tone) },
    })),
    { selector: 'node.chosen', style: { 'border-width': 2.5, 'border-color': themeColor('accent') } },
    {
      selector: 'edge',
      style: {
        ...font,
        width: 1.5,
        events: 'no',
        'curve-style': 'bezier',
        'target-arrow-shape': 'triangle',
        'line-color': themeColor('edge'),
        'target-arrow-color': themeColor('edge'),
        'font-size': FONT_SIZE.edge,
        color: themeColor('soft'),
        'text-margin-x': (edge: cytoscape.EdgeSingular) => edge.data('labelShift')?.x ?? 0,
        'text-margin-y': (edge: cytoscape.EdgeSingular) => edge.data('labelShift')?.y ?? 0,
        'text-background-color': themeColor('sunken'),
        'text-background-opacity': 1,
        'text-background-padding': '1px',
      },
    },
    // From side to side, since a line to a box's centre would pass under the box next to it.
    { selector: 'edge.across', style: { 'source-endpoint': '50% 0%', 'target-endpoint': '-50% 0%' } },
    { selector: 'edge.down', style: { 'source-endpoint': '0% 50%', 'target-endpoint': '0% -50%' } },
    { selector: 'edge.trunk', style: { 'target-arrow-shape': 'none' } },
    {
      selector: 'edge.curve',
      style: {
        'curve-style': 'unbundled-bezier',
        'line-color': themeColor('violet'),
        'target-arrow-color': themeColor('violet'),
        'line-opacity': 0.6,
      },
    },
  ];
}
