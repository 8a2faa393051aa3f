// Plots of the series, with a cursor at the current time.
/* global labelled */
/* exported makePlots */
'use strict';

const CURVE_COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#444444'];
const MARGIN = {
    left: 54,
    right: 6,
    top: 6,
    bottom: 16
};

function shortNumber(value, digits) {
    const size = Math.abs(value);
    const rounded = Number(value.toPrecision(digits));
    return size !== 0 && (size < 1e-3 || size >= 1e6) ? rounded.toExponential() : String(rounded);
}

function extent(values) {
    return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

/** A series' [x, y] points. One recorded before the first frame is a level line. */
function pointsOf({kind, samples}, times) {
    if (kind === 'sequence') return samples.records[0].map((value, index) => [index, value]);
    const frames = samples.frames[0] < 0 ? times.map((_, frame) => frame) : samples.frames;
    return times.length > 0 ? frames.map(frame => [times[frame], samples.drawn(frame)[0]]) :
                              [[0, samples.records[0][0]]];
}

class Plot {
    constructor(title, series, times, onSeek) {
        this.isTimed = series[0].kind === 'series';
        this.times = times;
        this.curves = series.map((item, i) => ({
                                     item,
                                     colour: CURVE_COLOURS[i % CURVE_COLOURS.length],
                                     points: pointsOf(item, times),
                                     readout: document.createElement('output')
                                 }));
        const points = this.curves.flatMap(curve => curve.points);
        this.across = extent(this.isTimed && times.length > 0 ? times : points.map(([x]) => x));
        // A sequence that falls by decades, such as a violation, gets a logarithmic axis with its zeros at the foot.
        const [low, high] = extent(points.map(([, y]) => y));
        const [leastPositive] = extent(points.map(([, y]) => y).filter(y => y > 0));
        this.isLogarithmic = !this.isTimed && low >= 0 && high > 1e3 * leastPositive;
        this.up = [this.isLogarithmic ? leastPositive : low, high];

        this.canvas = document.createElement('canvas');
        this.element = document.createElement('div');
        this.element.className = 'plot';
        const heading = document.createElement('h2');
        heading.textContent = title + (this.isLogarithmic ? ' (log)' : '');
        this.element.append(heading, this.canvas);
        for (const {item, colour, readout} of this.curves) {
            const row = labelled(item.name.slice(title.length + 1) || (this.isTimed ? 'now' : 'last'), colour);
            row.append(readout);
            this.element.append(row);
        }
        const seek = ({buttons, offsetX}) => {
            const share = (offsetX - MARGIN.left) / (this.canvas.clientWidth - MARGIN.left - MARGIN.right);
            if (buttons && this.isTimed) onSeek(this.across[0] + share * (this.across[1] - this.across[0]));
        };
        ['pointerdown', 'pointermove'].forEach(type => this.canvas.addEventListener(type, seek));
    }

    toCanvas([x, y]) {
        const share = (value, [low, high]) => high > low ? (value - low) / (high - low) : 0.5;
        const height = this.isLogarithmic ? Math.max(0, share(Math.log(y), this.up.map(Math.log))) : share(y, this.up);
        return [MARGIN.left + share(x, this.across) * this.width, MARGIN.top + (1 - height) * this.height];
    }

    drawAxes(pen) {
        const [right, bottom] = [MARGIN.left + this.width, MARGIN.top + this.height];
        pen.strokeStyle = '#d5dbe1';
        pen.strokeRect(MARGIN.left, MARGIN.top, this.width, this.height);
        Object.assign(pen, {fillStyle: '#66727f', font: '10px system-ui, sans-serif', textAlign: 'right'});
        const digits = [3, 5].find(count => shortNumber(this.up[0], count) !== shortNumber(this.up[1], count)) || 7;
        pen.fillText(shortNumber(this.up[1], digits), MARGIN.left - 4, MARGIN.top + 7);
        pen.fillText(shortNumber(this.up[0], digits), MARGIN.left - 4, bottom);
        pen.fillText(shortNumber(this.across[1], 4) + (this.isTimed ? ' s' : ''), right, bottom + 12);
        pen.textAlign = 'left';
        pen.fillText(shortNumber(this.across[0], 4), MARGIN.left, bottom + 12);
    }

    draw(frame) {
        const {clientWidth, clientHeight} = this.canvas;
        Object.assign(this.canvas, {width: clientWidth * devicePixelRatio, height: clientHeight * devicePixelRatio});
        this.width = clientWidth - MARGIN.left - MARGIN.right;
        this.height = clientHeight - MARGIN.top - MARGIN.bottom;
        const pen = this.canvas.getContext('2d');
        pen.scale(devicePixelRatio, devicePixelRatio);
        this.drawAxes(pen);
        Object.assign(pen, {lineWidth: 1.5, lineJoin: 'round', lineCap: 'round'});
        for (const {item, colour, points, readout} of this.curves) {
            pen.strokeStyle = colour;
            pen.beginPath();
            pen.moveTo(...this.toCanvas(points[0]));
            points.forEach(point => pen.lineTo(...this.toCanvas(point)));
            pen.stroke();
            const record = item.samples.drawn(frame);
            readout.textContent = record ? shortNumber(record[record.length - 1], 6) : '';
        }
        if (this.isTimed && this.times.length > 0) {
            pen.fillStyle = '#1f2933';
            pen.fillRect(this.toCanvas([this.times[frame], 1])[0] - 0.5, MARGIN.top, 1, this.height);
        }
    }
}

/** One plot for each group of series whose names agree up to a slash. */
function makePlots({series, times}, onSeek) {
    const groups = new Map();
    for (const item of series) {
        const [title] = item.name.split('/');
        const key = `${item.kind} ${title}`;
        if (!groups.has(key)) groups.set(key, {title, members: []});
        groups.get(key).members.push(item);
    }
    return [...groups.values()].map(({title, members}) => new Plot(title, members, times, onSeek));
}
