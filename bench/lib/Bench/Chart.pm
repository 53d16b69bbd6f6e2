package Bench::Chart;

# The headline figures as panels of bars. The chart has a background of its
# own, so that it is legible on a page of any colour.

use v5.36;

use Carp       qw(croak);
use Exporter   qw(import);
use List::Util qw(max);

our @EXPORT_OK = qw(chart);

# In pixels.
my $MARGIN       = 24;
my $PANEL_WIDTH  = 420;
my $PANEL_HEIGHT = 184;
my $LABEL_WIDTH  = 132;
my $BAR_WIDTH    = 200;
my $ROW_HEIGHT   = 27;

my $STYLE = <<~'END';
    svg { --back: #ffffff; --edge: #d1d9e0; --ink: #1f2328; --soft: #59636e;
      --ours: #0969da; --theirs: #afb8c1;
      font: 14px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; }
    @media (prefers-color-scheme: dark) {
      svg { --back: #0d1117; --edge: #3d444d; --ink: #f0f6fc; --soft: #9198a1;
        --ours: #4493f8; --theirs: #59636e; }
    }
    .card { fill: var(--back); stroke: var(--edge); }
    text { fill: var(--ink); }
    .title { font-size: 16px; font-weight: 600; }
    .note { font-size: 13px; fill: var(--soft); }
    .theirs rect { fill: var(--theirs); }
    .ours rect { fill: var(--ours); }
    .ours text { font-weight: 600; }
    END

sub _across_gates ($row) {
    return [ map { [ $_, 'Overload', $row, $_ ] }
            qw(nginx-apf kube-apiserver HAProxy limit_conn) ];
}

# A title, a note, and for each bar its label, table, row and column.
my @PANELS = (
    [
        'A quiet caller beside 16 floods',
        'p99 delay in ms; lower is better',
        _across_gates('Herd: p99 delay, ms')
    ],
    [
        'Short requests beside 20-second ones',
        'Share of the seat time; 0.50 is fair',
        _across_gates('Hog: share')
    ],
    [
        'The cost of a request',
        'Instructions added to nginx; lower is better',
        [
            map { [ $_->[0], 'An admitted request', $_->[1], 'figure' ] }
                [ 'nginx-apf' => 'One schema' ],
            [ 'limit_conn'       => 'limit_conn' ],
            [ '… with limit_req' => 'limit_conn with limit_req' ]
        ]
    ],
    [
        '256 connections on 16 seats',
        'Requests a second; higher is better',
        [
            map { [ $_->[0], 'Gate', $_->[1], 'figure' ] }
                [ 'nginx-apf' => 'nginx-apf' ],
            [ 'nginx, no limit' => 'nginx with no limit' ],
            [ 'HAProxy'         => 'HAProxy' ]
        ]
    ],
);

sub _cell ($tables, $, $table, $row, $column) {
    return $tables->{$table}{$row}{$column}
        // croak qq{the table "$table" has no "$column" for "$row"};
}

sub _bar ($index, $label, $text, $fraction) {
    my $class = $label eq 'nginx-apf' ? 'ours' : 'theirs';
    my $top   = 48 + $index * $ROW_HEIGHT;
    my $width = max 1, int $fraction * $BAR_WIDTH;
    my $end   = $LABEL_WIDTH + $width + 8;

    return <<~"END";
        <g class="$class" transform="translate(0 $top)">
          <text y="14">$label</text>
          <rect x="$LABEL_WIDTH" width="$width" height="18" rx="2"/>
          <text x="$end" y="14">$text</text>
        </g>
        END
}

sub _panel ($tables, $index) {
    my ($title, $note, $bars) = $PANELS[$index]->@*;

    my @texts  = map { _cell($tables, @$_) } @$bars;
    my @values = map { tr/,//dr } @texts;
    my $left   = $MARGIN + $index % 2 * $PANEL_WIDTH;
    my $top    = $MARGIN + int($index / 2) * $PANEL_HEIGHT;

    return <<~"END",
        <g transform="translate($left $top)">
        <text class="title" y="14">$title</text>
        <text class="note" y="34">$note</text>
        END
        (
        map { _bar($_, $bars->[$_][0], $texts[$_], $values[$_] / max @values) }
            keys @$bars
        ),
        "</g>\n";
}

# Takes the cells of the page's tables, and returns SVG.
sub chart ($tables) {
    my $width  = $MARGIN + 2 * $PANEL_WIDTH;
    my $height = 2 * $PANEL_HEIGHT;

    return join q{},
        <<~"END", (map { _panel($tables, $_) } keys @PANELS), "</svg>\n";
        <svg xmlns="http://www.w3.org/2000/svg" width="$width" height="$height" viewBox="-1 -1 @{[ $width + 2 ]} @{[ $height + 2 ]}" role="img">
        <title>nginx-apf beside its peers: delay, share, cost and throughput</title>
        <style>
        $STYLE</style>
        <rect class="card" width="$width" height="$height" rx="8"/>
        END
}

1;
