// The three-dimensional scene: bodies with their trails, ghosts and scaled copies, marks, a grid and lights.
/* global THREE, Orbit, vectorsOf, meshGeometry, markGeometry */
/* exported Stage */
'use strict';

const GHOST_COUNT = 9;
const MOST_OUTLINED_CORNERS = 15000;

function surfaceMaterial(colour, opacity) {
    // Faces are pushed behind their outlines, and translucent ones behind the opaque faces that they rest on.
    const offset = opacity < 1 ? 3 : 1;
    return new THREE.MeshPhongMaterial({
        color: colour,
        opacity,
        transparent: opacity < 1,
        depthWrite: opacity === 1,
        side: THREE.DoubleSide,
        specular: 0x181818,
        polygonOffset: true,
        polygonOffsetFactor: offset,
        polygonOffsetUnits: offset
    });
}

function lineMaterial(colour, opacity) {
    return new THREE.LineBasicMaterial(
        {color: new THREE.Color(colour).multiplyScalar(0.6), opacity, transparent: true});
}

function place(object, [x, y, z, w, ...vector]) {
    object.position.set(x, y, z);
    object.quaternion.set(...vector, w);
    return object;
}

/** A body's parts, each about its own centre, with their opacities multiplied by `fade`. */
function bodyObject(body, fade) {
    const object = new THREE.Group();
    for (const {mesh, colour, opacity} of body.parts) {
        if (!mesh.geometry) {
            mesh.geometry = meshGeometry(mesh);
            mesh.outline = mesh.triangles.length <= MOST_OUTLINED_CORNERS && new THREE.EdgesGeometry(mesh.geometry, 25);
        }
        const part = new THREE.Mesh(mesh.geometry, surfaceMaterial(colour, opacity * fade));
        // A smooth shape has no outline, and three.js gives an empty one infinite bounds.
        if (mesh.outline && mesh.outline.attributes.position.count > 0)
            part.add(new THREE.LineSegments(mesh.outline, lineMaterial(colour, Math.sqrt(opacity * fade))));
        part.position.fromArray(mesh.centre);
        object.add(part);
    }
    return object;
}

class BodyActor {
    constructor(item, box) {
        this.item = item;
        this.solid = bodyObject(item, 1);
        this.layers = {trails: new THREE.Group(), ghosts: new THREE.Group(), scaled: new THREE.Group()};
        this.root = new THREE.Group().add(this.solid, ...Object.values(this.layers));
        const local = new THREE.Box3().setFromObject(this.solid);
        const poses = item.samples.shown();
        const middles = poses.map(pose => {
            place(this.solid, pose).updateMatrix();
            box.union(local.clone().applyMatrix4(this.solid.matrix));
            return local.getCenter(new THREE.Vector3()).applyMatrix4(this.solid.matrix);
        });
        if (poses.length > 1) this.addPath(poses, middles);
        if (item.scales.records.length > 0) this.layers.scaled.add(bodyObject(item, 0.2));
    }

    addPath(poses, middles) {
        const geometry = new THREE.BufferGeometry().setFromPoints(middles.map(point => point.clone().sub(middles[0])));
        const trail = new THREE.Line(geometry, lineMaterial(this.item.colour, 0.8));
        trail.position.copy(middles[0]);
        this.layers.trails.add(trail);
        const ghost = bodyObject(this.item, 0.18);
        for (let i = 0; i < GHOST_COUNT; i++)
            this.layers.ghosts.add(place(ghost.clone(), poses[Math.round(i * (poses.length - 1) / (GHOST_COUNT - 1))]));
    }

    show(frame) {
        const pose = this.item.samples.held(frame);
        const [scale] = this.item.scales.held(frame) || [0];
        place(this.solid, pose);
        for (const copy of this.layers.scaled.children) {
            place(copy, pose).visible = scale > 0;
            copy.children.forEach(part => part.scale.setScalar(scale || 1));
        }
    }
}

class MarkActor {
    constructor(item, box) {
        this.item = item;
        this.layers = {};
        this.mesh = new THREE.Mesh(new THREE.BufferGeometry(), surfaceMaterial(item.colour, item.opacity));
        this.root = new THREE.Group().add(this.mesh);
        // One large force must not push the camera away, so only an arrow's start is framed.
        for (const record of item.samples.records)
            vectorsOf(item.kind === 'arrow' ? record.slice(0, 3) : record).forEach(point => box.expandByPoint(point));
    }

    show(frame, sceneRadius) {
        const record = this.item.samples.drawn(frame);
        this.mesh.visible = record !== undefined && record.length > 0;
        if (!this.mesh.visible || record === this.record) return;
        this.record = record;
        // Vertices are single precision, so they are kept relative to the first point.
        const points = vectorsOf(record).map(point => point.sub(this.mesh.position.fromArray(record)));
        const radius = this.item.radius || sceneRadius * (this.item.kind === 'points' ? 0.012 : 0.004);
        this.mesh.geometry.dispose();
        this.mesh.geometry = markGeometry(this.item.kind, points, radius);
    }
}

function gridUnder(box) {
    const size = box.getSize(new THREE.Vector3());
    const width = Math.max(size.x, size.y, size.z / 2);
    const spacing = 10 ** Math.floor(Math.log10(width / 2.5));
    const cells = 2 * Math.ceil(0.6 * width / spacing);
    const grid = new THREE.GridHelper(cells * spacing, cells, 0xc3cbd3, 0xc3cbd3).rotateX(Math.PI / 2);
    box.getCenter(grid.position).divideScalar(spacing).round().multiplyScalar(spacing).setZ(box.min.z - 1e-3 * width);
    return grid;
}

class Stage {
    /** Throws if the browser has no WebGL. */
    constructor(canvas, recording, onChange) {
        this.renderer = new THREE.WebGLRenderer({canvas, antialias: true, alpha: true, preserveDrawingBuffer: true});
        const box = new THREE.Box3();
        this.actors = [
            ...recording.bodies.map(item => new BodyActor(item, box)),
            ...recording.marks.map(item => new MarkActor(item, box))
        ];
        if (box.isEmpty()) box.expandByPoint(new THREE.Vector3());
        if (box.min.equals(box.max)) box.expandByScalar(1);
        this.orbit = new Orbit(canvas, box, onChange);
        this.grid = gridUnder(box);

        const sky = new THREE.HemisphereLight(0xffffff, 0x70757c, 0.7);
        sky.position.set(0, 0, 1);
        this.lamp = new THREE.DirectionalLight(0xffffff, 0.5);
        this.scene = new THREE.Scene().add(sky, this.lamp, this.grid);
        this.actors.forEach(actor => this.scene.add(actor.root));
    }

    hasLayer(layer) {
        return layer === 'grid' || this.actors.some(({layers}) => layer in layers && layers[layer].children.length > 0);
    }

    showLayer(layer, visible) {
        const objects = layer === 'grid' ? [this.grid] : this.actors.map(actor => actor.layers[layer]).filter(Boolean);
        objects.forEach(object => object.visible = visible);
    }

    draw(frame) {
        const canvas = this.renderer.domElement;
        const [width, height] =
            [canvas.clientWidth, canvas.clientHeight].map(side => Math.round(side * devicePixelRatio));
        if (width !== canvas.width || height !== canvas.height) this.renderer.setSize(width, height, false);
        this.actors.forEach(actor => actor.show(frame, this.orbit.radius));
        const camera = this.orbit.placed();
        this.lamp.position.set(-0.5, 0.6, 1).applyQuaternion(camera.quaternion);
        this.renderer.render(this.scene, camera);
    }
}
