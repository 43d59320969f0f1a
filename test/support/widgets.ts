import { defineCrd, defineOperator } from 'operator-constructs';
import { rendered } from './objects';

export const Widget = defineCrd({ group: 'example.com', kind: 'Widget' });

/** The smallest operator, with whatever a test adds to its definition. */
export const widgets = (definition = {}) =>
  defineOperator({ name: 'widgets', image: 'example.com/widgets:1.0.0', crds: [Widget], ...definition });

export const renderWidgets = (definition = {}, settings = {}) => rendered(widgets(definition)(settings));

/** A well-formed stand-in for a CA certificate. */
export const CA = '-----BEGIN CERTIFICATE-----\nTUlJQg==\n-----END CERTIFICATE-----\n';
