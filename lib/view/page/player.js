// Ties the recording, the scene, the plots and the controls together. `#frame=N&ghosts` in the address sets the start.
/* global readRecording, lastAtOrBefore, labelled, Stage, makePlots */
'use strict';

const byId = id => document.getElementById(id);

class Player {
    constructor(recording, start) {
        this.times = recording.times.length > 0 ? recording.times : [0];
        this.lastFrame = this.times.length - 1;
        this.isPlaying = false;
        this.isDrawPending = false;
        document.title = byId('title').textContent = recording.title;
        document.querySelector('footer').hidden = this.lastFrame === 0;
        this.plots = makePlots(recording, time => this.step(lastAtOrBefore(this.times, time)));
        this.plots.forEach(plot => byId('plots').append(plot.element));
        this.stage = this.makeStage(recording);
        if (this.stage) this.listObjects(start);
        this.connectControls();
        this.step(Math.round(Number(start.get('frame'))) || 0);
    }

    makeStage(recording) {
        let problem =
            'This page needs three.js to draw its scene, and Tactus was built without it. Install it (libjs-three on Debian), build Tactus again and write the page anew.';
        try {
            if (window.THREE) return new Stage(byId('scene'), recording, () => this.redraw());
        } catch (error) {
            problem = `This page needs WebGL to draw its scene: ${error.message}`;
        }
        Object.assign(byId('notice'), {textContent: problem, hidden: false});
        byId('layers').hidden = byId('hint').hidden = true;
        return null;
    }

    listObjects(start) {
        const connect = (box, apply) => {
            apply(box.checked);
            box.addEventListener('change', () => {
                apply(box.checked);
                this.redraw();
            });
        };
        for (const box of byId('layers').querySelectorAll('input')) {
            box.checked = box.checked || start.has(box.id);
            box.parentElement.hidden = !this.stage.hasLayer(box.id);
            connect(box, visible => this.stage.showLayer(box.id, visible));
        }
        for (const {item, root} of this.stage.actors) {
            const box = Object.assign(document.createElement('input'), {type: 'checkbox', checked: true});
            const row = labelled(item.name, `#${item.colour.toString(16).padStart(6, '0')}`);
            row.prepend(box);
            byId('objects').append(row);
            connect(box, visible => root.visible = visible);
        }
    }

    connectControls() {
        const actions = {
            ' ': () => this.play(!this.isPlaying),
            'ArrowLeft': () => this.step(this.frame - 1),
            'ArrowRight': () => this.step(this.frame + 1)
        };
        byId('play').addEventListener('click', actions[' ']);
        byId('back').addEventListener('click', actions.ArrowLeft);
        byId('forward').addEventListener('click', actions.ArrowRight);
        byId('scrub').max = this.lastFrame;
        byId('scrub').addEventListener('input', event => this.step(Number(event.target.value)));
        window.addEventListener('resize', () => this.redraw());
        window.addEventListener('keydown', event => {
            if (event.key in actions && !event.target.matches('select, [type=checkbox]')) {
                event.preventDefault();
                actions[event.key]();
            }
        });
    }

    step(frame) {
        this.frame = Math.max(0, Math.min(this.lastFrame, frame));
        this.play(false);
    }

    play(isPlaying) {
        if (isPlaying && this.frame === this.lastFrame) this.frame = 0;
        this.isPlaying = isPlaying;
        this.time = this.times[this.frame];
        this.drawnAt = performance.now();
        byId('play').textContent = isPlaying ? 'Pause' : 'Play';
        this.redraw();
    }

    advance() {
        const now = performance.now();
        this.time += Number(byId('speed').value) * Math.min(0.25, (now - this.drawnAt) / 1000);
        this.drawnAt = now;
        this.frame = lastAtOrBefore(this.times, this.time);
        if (this.frame === this.lastFrame) this.play(false);
        this.redraw();
    }

    /** Draws once at the next refresh, however often it is asked. An idle page does no work. */
    redraw() {
        if (this.isDrawPending) return;
        this.isDrawPending = true;
        requestAnimationFrame(() => {
            this.isDrawPending = false;
            if (this.isPlaying) this.advance();
            byId('scrub').value = this.frame;
            byId('clock').textContent =
                `${this.times[this.frame].toFixed(3)} s, frame ${this.frame} of ${this.lastFrame}`;
            this.plots.forEach(plot => plot.draw(this.frame));
            if (this.stage) this.stage.draw(this.frame);
        });
    }
}

window.addEventListener('load', () => new Player(readRecording(), new URLSearchParams(location.hash.slice(1))));
