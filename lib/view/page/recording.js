// Reads the recording that html.c wrote.
/* exported readRecording, lastAtOrBefore, labelled */
'use strict';

const ALL_FRAMES = -1;

/** The index of the last entry of an ascending list that is at most `value`, or -1. */
function lastAtOrBefore(list, value) {
    let low = -1;
    for (let high = list.length; high - low > 1;) {
        const middle = (low + high) >> 1;
        if (list[middle] <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/** Records of numbers, each for one frame. */
class Track {
    constructor(numbers) {
        this.frames = [];
        this.records = [];
        for (let at = 0; at < numbers.length; at += 2 + numbers[at + 1]) {
            this.frames.push(numbers[at]);
            this.records.push(numbers.slice(at + 2, at + 2 + numbers[at + 1]));
        }
    }

    /** The record that was last made, for what stays until it is changed. */
    held(frame) {
        return this.records[lastAtOrBefore(this.frames, frame)];
    }

    /** The record of this very frame, or else the one for all frames. */
    drawn(frame) {
        const index = lastAtOrBefore(this.frames, frame);
        if (this.frames[index] === frame) return this.records[index];
        return this.frames[0] === ALL_FRAMES ? this.records[0] : undefined;
    }

    /** The records that some frame shows. */
    shown() {
        return this.frames[0] === ALL_FRAMES && this.frames[1] === 0 ? this.records.slice(1) : this.records;
    }
}

function readRecording() {
    const {title, times, items} = JSON.parse(document.getElementById('recording').textContent);
    for (const item of items) {
        if (item.samples)
            Object.assign(item, {samples: new Track(item.samples), scales: new Track(item.scales), parts: []});
        else if (item.kind === 'part')
            items[item.body].parts.push({...item, mesh: items[item.mesh]});
    }
    const ofKinds = (...kinds) => items.filter(item => kinds.includes(item.kind));
    return {
        title,
        times,
        bodies: ofKinds('body'),
        marks: ofKinds('line', 'points', 'arrow'),
        series: ofKinds('series', 'sequence')
    };
}

/** A row with a colour swatch and a name. Names only ever become text nodes. */
function labelled(name, colour) {
    const swatch = document.createElement('span');
    swatch.className = 'swatch';
    swatch.style.background = colour;
    const label = document.createElement('label');
    label.append(swatch, name);
    return label;
}
