import { idOf, type KubeObject } from '../../manifests/object';
import { goNumber } from '../../manifests/yaml-schema';
import { findStrings, memoize } from '../../values/json';
import type { Problem } from '../../values/problem';

// The spellings that cdk8s's writer knows as numbers, and so quotes.
const QUOTED = /^[-+]?(0b[01_]+|0x[\da-fA-F_]+|\d[\d_]*|(\d[\d_]*)?(\.[\d_]*)?[eE][-+]?\d+|(\d[\d_]*)?\.[\d_]*)$/;
// Characters that it writes raw, and that kubectl refuses or takes for a line break.
const RAW = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/;
// It writes lines as a block, unless they end in blanks or hold a control character.
const NO_BLOCK = /\n[ \t]+$|[^\P{Cc}\t\n]/u;
const MISREAD_BLOCK = /^\n*\t|^(?=[^]* )[ \t\n]*$/;

function losesLines(text: string): boolean {
  if (!NO_BLOCK.test(text)) return MISREAD_BLOCK.test(text);
  // It folds long quoted text, and then escapes a line of one space twice.
  return text.includes('\n \n') && JSON.stringify(text).length >= 40;
}

/** Whether kubectl would refuse or misread `text` as cdk8s writes it. A library cannot choose that quoting. */
export function isCorruptedByCdk8s(text: string, isKey = false): boolean {
  if (RAW.test(text) || (isKey ? text === '<<' : text.includes('\n') && losesLines(text))) return true;
  return Number.isFinite(goNumber(text)) && !QUOTED.test(text);
}

const pathsIn = memoize((value: object) => findStrings(value, isCorruptedByCdk8s));

export function corruptedStrings(object: KubeObject): Problem[] {
  const { spec, ...rest } = object;
  const inSpec = typeof spec === 'object' && spec !== null ? pathsIn(spec) : [];
  return [...pathsIn(rest), ...inSpec.map((path) => `spec${path.startsWith('[') ? '' : '.'}${path}`)].map((path) => ({
    path: `${idOf(object)} ${path}`,
    message:
      'is text that kubectl would refuse or change, the way cdk8s writes it: a spelling such as 0o17, a control character, ' +
      'a leading tab, a line of white space, or the key <<. Change it, or emit this install with writeManifests, which quotes it.',
  }));
}
