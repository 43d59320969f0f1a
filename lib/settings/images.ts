import { notices, toFinding } from '../checks/notices';
import { formatImage, imageReference, mirrored, parseImage, versionText } from '../manifests/image';
import type { KubeObject } from '../manifests/object';
import { labelValue } from '../manifests/syntax';
import { containersOf, mapContainers, podTemplateOf } from '../manifests/workloads';
import { own, unique } from '../values/json';
import { derive, guard, isPending } from '../values/late';
import { ProblemsError, suggest } from '../values/problem';
import { send } from './channel';
import { componentOf, mapMainContainer, type Pass, type Step } from './draft';
import { mapEmbeddedImages } from './embedded-images';
import type { RuntimeImage } from './forwarding';
import type { ReadImageOverride } from './read';

/** The images of the containers in these objects. */
export function containerImages(objects: readonly KubeObject[]): string[] {
  const specs = objects.flatMap((object) => podTemplateOf(object)?.spec ?? []);
  return unique(specs.flatMap(containersOf).flatMap(({ image }) => (typeof image === 'string' && image) || []));
}

export function overridden(image: string, override: ReadImageOverride | undefined): string {
  if (typeof override !== 'object') return override ?? image;
  const { repository = '', tag = '', digest = '' } = override;
  return derive([image, repository, tag, digest], (base, newRepository, newTag, newDigest) => {
    const old = parseImage(base);
    return formatImage({
      repository: newRepository || old.repository,
      tag: newTag || old.tag,
      digest: newDigest || (newTag ? undefined : old.digest),
    });
  });
}

function checkTagIsLabel(version: string, name: string, { place }: Pass): string {
  const at = place.at('images', name);
  const message =
    'cannot have a digest or an unusual tag, since the operator copies the tag into a label. Use a plain tag.';
  if (!isPending(version)) {
    if (labelValue(version)) at.report(`got ${at.show(version)}, but this image ${message}`);
    return version;
  }
  return guard(version, (known) => {
    if (labelValue(String(known))) throw new ProblemsError('a late value', [{ path: at.path, message }]);
  });
}

/** Overrides and the mirror, for containers and for the images that the operator launches. */
export const applyImages: Step = (objects, pass) => {
  const { draft, settings, place } = pass;
  const registry = settings.imageRegistry;
  const keys = new Set<string>();
  const choose = (image: string, name?: string) => {
    const { repository } = parseImage(image);
    keys.add(name ?? repository).add(repository);
    const byName = name === undefined ? undefined : own(settings.images, name);
    return overridden(overridden(image, own(settings.images, repository)), byName);
  };
  const resolve = (image: string, name?: string) =>
    registry === undefined ? choose(image, name) : derive([choose(image, name), registry], mirrored);
  const launched = (image: string, name?: string, version?: string) => {
    const resolved = resolve(image, name);
    const whole = version ? `${resolved}:${version}` : resolved;
    if (isPending(whole) || !imageReference(whole)) pass.runtimeImages.push(whole);
    return resolved;
  };
  const sendImage = (name: string, runtime: RuntimeImage): Parameters<typeof mapMainContainer>[2] => {
    const image = launched(runtime.image, name);
    const { tag } = runtime;
    if (!tag) return (main) => send(main, runtime, image);
    const repository = derive([image], (known) => parseImage(known).repository);
    const version = derive([choose(runtime.image, name)], (known) => versionText(parseImage(known)));
    const checked = runtime.tagIsLabel ? checkTagIsLabel(version, name, pass) : version;
    return (main) => send(send(main, runtime, repository), tag, checked);
  };

  const hosts = new Set(containerImages(objects).flatMap((image) => /^[^/]*[.:][^/]*(?=\/)/.exec(image)?.[0] ?? []));
  const result = objects.map((given) => {
    const component = componentOf(draft, given);
    // An operator that starts copies of itself names its own image, which must then stay the same version.
    const ownImage =
      component && podTemplateOf(given)?.spec.containers.find(({ name }) => name === component.container)?.image;
    const tell = (path: string, message: string, fix?: string) => {
      if (registry !== undefined)
        pass.notices.push(toFinding(notices.imageMention, { object: given, path, message, fix }));
    };
    let object = mapEmbeddedImages(given, hosts, {
      image: (reference, version) => launched(reference, reference === ownImage ? component?.name : undefined, version),
      source(host, path) {
        tell(
          path,
          `now names the mirror in place of ${host}, but the images that the operator takes from there are not listed`,
          'Copy them into the mirror too, then waive this.',
        );
        return registry === undefined ? host : derive([registry], (known) => known.replace(/\/$/, ''));
      },
      unsure: (path) => tell(path, 'may name an image to pull, and was not pointed at the mirror'),
    });
    object = mapContainers(object, (container) => {
      const name = container.name === component?.container ? component.name : undefined;
      return typeof container.image === 'string' ? { ...container, image: resolve(container.image, name) } : container;
    });
    for (const [name, runtime] of Object.entries(component?.runtimePods?.images ?? {})) {
      if (component) object = mapMainContainer(object, component, sendImage(name, runtime));
    }
    return object;
  });

  // Applied a second time, a repository's override finds its image already moved.
  const moved = (key: string, override: ReadImageOverride) => {
    const image = overridden(key, override);
    return key.includes('/') && keys.has(parseImage(registry ? mirrored(image, registry) : image).repository);
  };
  for (const [key, override] of Object.entries(settings.images ?? {})) {
    if (keys.has(key) || moved(key, override)) continue;
    place.at('images', key).report(`is no component, runtime image or repository here. ${suggest(key, [...keys])}`);
  }
  return result;
};
