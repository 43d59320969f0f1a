// Named templates in Go's template language that others build on. `CHART` stands for the chart's name, and `VALUES`
// for the values together with what the module bakes in.

export const BASE_HELPERS: Readonly<Record<string, string>> = {
  yaml: String.raw`{{/* Any value as YAML. Unlike toYaml, it keeps every character of a string. */}}
{{- define "CHART.yaml" -}}
{{- if kindIs "string" . -}}
  {{- quote . | replace "<no value>" "\\u003cno value>" -}}
{{- else if and (kindIs "map" .) . -}}
  {{- $lines := list -}}
  {{- range $key, $value := . -}}
    {{- $plain := and (regexMatch "^[A-Za-z][-\\w./]*$" $key) (not (regexMatch "^(?i:y|n|yes|no|on|off|true|false|null)$" $key)) -}}
    {{- $text := include "CHART.yaml" $value -}}
    {{- $nested := and $value (has (kindOf $value) (list "map" "slice")) | empty | not -}}
    {{- $lines = append $lines (printf "%s:%s" (ternary $key (quote $key) $plain) (ternary (nindent 2 $text) (print " " $text) $nested)) -}}
  {{- end -}}
  {{- join "\n" $lines -}}
{{- else if and (kindIs "slice" .) . -}}
  {{- $lines := list -}}
  {{- range . -}}
    {{- $lines = append $lines (print "- " (include "CHART.yaml" . | replace "\n" "\n  ")) -}}
  {{- end -}}
  {{- join "\n" $lines -}}
{{- else -}}
  {{- toJson . -}}
{{- end -}}
{{- end -}}`,

  merge: `{{/* Lays the second map over the first, in place. Maps merge by key, null removes a key, and all else replaces. */}}
{{- define "CHART.merge" -}}
{{- $base := index . 0 -}}
{{- range $key, $value := index . 1 -}}
  {{- if kindIs "invalid" $value -}}
    {{- $_ := unset $base $key -}}
  {{- else if kindIs "map" $value -}}
    {{- if not (kindIs "map" (index $base $key)) }}{{ $_ := set $base $key dict }}{{ end -}}
    {{- include "CHART.merge" (list (index $base $key) $value) -}}
  {{- else -}}
    {{- $_ := set $base $key $value -}}
  {{- end -}}
{{- end -}}
{{- end -}}`,

  given: `{{/* What the values give at .path, as a JSON list: first for all components, then for .component. */}}
{{- define "CHART.given" -}}
{{- $values := VALUES -}}
{{- $scopes := ternary list (list $values) (hasKey . "alone") -}}
{{- with .component }}{{ $scopes = append $scopes (index ($values.components | default dict) .) }}{{ end -}}
{{- $given := list -}}
{{- range $value := $scopes -}}
  {{- range $.path }}{{ $value = index ($value | default dict) . }}{{ end -}}
  {{- if kindIs "map" $value -}}
    {{- $set := dict -}}
    {{- range $key, $each := $value }}{{ if not (kindIs "invalid" $each) }}{{ $_ := set $set $key $each }}{{ end }}{{ end -}}
    {{- $value = $set -}}
  {{- end -}}
  {{- if not (kindIs "invalid" $value) }}{{ $given = append $given $value }}{{ end -}}
{{- end -}}
{{- toJson $given -}}
{{- end -}}`,

  layered: `{{/* The object's .own value, under each of .given, under the .fixed entries, as the JSON {"value": ...} or {}. */}}
{{- define "CHART.layered" -}}
{{- $result := ternary (dict "value" .own) dict (hasKey . "own") -}}
{{- range .given }}{{ include "CHART.merge" (list $result (dict "value" .)) }}{{ end -}}
{{- if and .given .fixed }}{{ include "CHART.merge" (list $result (dict "value" .fixed)) }}{{ end -}}
{{- toJson $result -}}
{{- end -}}`,

  names: `{{/* The names in a list of pull secrets, without blanks, as a JSON list. */}}
{{- define "CHART.names" -}}
{{- $names := list -}}
{{- range $name := . -}}
  {{- if kindIs "map" $name }}{{ $name = $name.name }}{{ end -}}
  {{- if trim ($name | default "") }}{{ $names = append $names $name }}{{ end -}}
{{- end -}}
{{- toJson $names -}}
{{- end -}}`,

  amount: String.raw`{{/* The number that a Kubernetes quantity stands for. */}}
{{- define "CHART.amount" -}}
{{- $unit := regexFind "[numkKMGTPE]i?$" (toString .) -}}
{{- $factors := dict "" 1 "n" 1e-9 "u" 1e-6 "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "P" 1e15 "E" 1e18
  "Ki" 0x1p10 "Mi" 0x1p20 "Gi" 0x1p30 "Ti" 0x1p40 "Pi" 0x1p50 "Ei" 0x1p60 -}}
{{- mulf (toString . | trimSuffix $unit | float64) (index $factors $unit) -}}
{{- end -}}`,

  keepLabel: `{{/* Fails if the values set the label .key to what the selector of .by does not allow. */}}
{{- define "CHART.keepLabel" -}}
{{- $labels := include "CHART.labels" (pick . "root" "component") | fromYaml -}}
{{- $value := index $labels .key -}}
{{- if and (hasKey $labels .key) (ne (has $value (.oneOf | default .noneOf | default list)) (hasKey . "oneOf")) -}}
  {{- fail (printf "labels.%s: got %q, which the selector of %s does not allow, and selectors are never changed. Use another key." .key $value .by) -}}
{{- end -}}
{{- end -}}`,

  avoidLabels: `{{/* Fails if the values give .component all of .labels, by which .by would select its pods. */}}
{{- define "CHART.avoidLabels" -}}
{{- $labels := include "CHART.labels" (pick . "root" "component") | fromYaml -}}
{{- $caught := true -}}
{{- range $key, $value := .labels }}{{ $caught = and $caught (hasKey $labels $key) (eq $value (get $labels $key)) }}{{ end -}}
{{- if $caught -}}
  {{- fail (printf "labels: with %s, %s would also select the pods of %q. Use other labels." (toJson .labels) .by .component) -}}
{{- end -}}
{{- end -}}`,

  plainTag: `{{/* Fails unless the image's tag can be a label value. */}}
{{- define "CHART.plainTag" -}}
{{- if not (regexMatch "^[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$" (include "CHART.image" (set . "part" "version"))) -}}
  {{- fail (printf "images.%s: this image cannot have a digest or an unusual tag, since the operator copies the tag into a label. Use a plain tag." .name) -}}
{{- end -}}
{{- end -}}`,
};
