// A camera that orbits a target with z up, driven by the pointer.
/* global THREE */
/* exported Orbit */
'use strict';

class Orbit {
    /** `box` is what the camera frames at first, and again on a double click. */
    constructor(canvas, box, onChange) {
        this.canvas = canvas;
        this.box = box;
        this.radius = box.getSize(new THREE.Vector3()).length() / 2;
        this.camera = new THREE.PerspectiveCamera(32);
        this.camera.up.set(0, 0, 1);
        this.reset();
        const listen = (type, handle) => canvas.addEventListener(type, event => {
            event.preventDefault();
            if (handle(event) !== false) onChange();
        }, {passive: false});
        listen('contextmenu', () => false);
        listen('dblclick', () => this.reset());
        listen('wheel', event => {
            this.zoom =
                Math.min(100, Math.max(1e-4, this.zoom * Math.exp(event.deltaY * (event.deltaMode ? 0.03 : 0.001))));
        });
        listen('pointerdown', event => {
            canvas.setPointerCapture(event.pointerId);
            this.grip = event;
        });
        listen('pointermove', event => canvas.hasPointerCapture(event.pointerId) && this.drag(event));
    }

    reset() {
        const size = this.box.getSize(new THREE.Vector3());
        const isFloorPlan = size.z < 0.3 * Math.min(size.x, size.y);
        this.target = this.box.getCenter(new THREE.Vector3());
        this.azimuth = size.y > 2 * size.x ? -0.4 : -1.2;
        this.elevation = isFloorPlan ? 0.95 : 0.4;
        this.zoom = 1;
    }

    drag(event) {
        const [right, down] =
            ['clientX', 'clientY'].map(axis => (event[axis] - this.grip[axis]) / this.canvas.clientHeight);
        this.grip = event;
        if (event.shiftKey || event.buttons > 1) {
            const height = 2 * this.slope() * this.camera.position.distanceTo(this.target);
            this.target.add(
                new THREE.Vector3(-right, down, 0).multiplyScalar(height).applyQuaternion(this.camera.quaternion));
        } else {
            this.azimuth -= 4 * right;
            this.elevation = Math.min(1.56, Math.max(-1.56, this.elevation + 4 * down));
        }
    }

    slope() {
        return Math.tan(this.camera.fov * Math.PI / 360);
    }

    /** The distance at which every corner of the box is in sight from the first direction. */
    framingDistance() {
        const inverse = this.camera.quaternion.clone().conjugate();
        const half = this.box.getSize(new THREE.Vector3()).multiplyScalar(0.5);
        let distance = 0;
        for (let signs = 0; signs < 8; signs++) {
            const corner = new THREE.Vector3(...[1, 2, 4].map(bit => signs & bit ? 1 : -1))
                               .multiply(half)
                               .applyQuaternion(inverse);
            distance = Math.max(
                distance,
                corner.z + 1.05 * Math.max(Math.abs(corner.x) / this.camera.aspect, Math.abs(corner.y)) / this.slope());
        }
        return distance;
    }

    /** The camera, placed for the canvas as it is now. */
    placed() {
        const {camera, azimuth, elevation} = this;
        const level = Math.cos(elevation);
        const outward = new THREE.Vector3(level * Math.cos(azimuth), level * Math.sin(azimuth), Math.sin(elevation));
        camera.position.copy(outward);
        camera.lookAt(0, 0, 0);
        const aspect = this.canvas.clientWidth / this.canvas.clientHeight;
        if (aspect !== camera.aspect || !this.distance) {
            camera.aspect = aspect;
            this.distance = this.framingDistance();
        }
        const distance = this.zoom * this.distance;
        camera.position.multiplyScalar(distance).add(this.target);
        camera.near = distance / 50;
        camera.far = distance + 20 * this.radius;
        camera.updateProjectionMatrix();
        return camera;
    }
}
