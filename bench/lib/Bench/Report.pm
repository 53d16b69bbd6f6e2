package Bench::Report;

# Figures as text, and tables that read well in a terminal and as Markdown.

use v5.36;

use Carp       qw(croak);
use Exporter   qw(import);
use List::Util qw(max min);

our @EXPORT_OK = qw(check figure median percent quantile ratio table verdict);

# Ends a run that did not do what its figures would claim.
sub check ($holds, $complaint) {
    return $holds || croak "invalid run: $complaint";
}

sub quantile ($fraction, @values) {
    check(scalar @values, 'nothing was measured');

    my @sorted = sort { $a <=> $b } @values;

    return $sorted[ min $#sorted, int $fraction * @sorted ];
}

sub median (@values) {
    return quantile(0.5, @values);
}

sub figure ($number, $decimals = 0) {
    my $text = sprintf '%.*f', $decimals, $number;

    1 while $text =~ s/^(-?\d+)(\d{3})/$1,$2/;

    return $text =~ s/^-(?=[0.]+$)//r;
}

sub ratio ($number, $reference) {
    return figure($number / $reference, 2);
}

sub percent ($fraction) {
    return figure(100 * $fraction) . '%';
}

sub verdict ($target, $is_met) {
    return "$target: " . ($is_met ? 'met' : '**missed**');
}

# The first row is the head. A row may lack its last cells.
sub table ($head, @rows) {
    my @columns = keys @$head;
    my @widths;

    for my $row ($head, @rows) {
        $widths[$_] = max $widths[$_] // 3, length($row->[$_] //= q{})
            for @columns;
    }

    my $format = join(q{}, map { "| %-${_}s " } @widths) . "|\n";

    return join q{}, map { sprintf $format, @$_ } $head,
        [ map { q{-} x $_ } @widths ], @rows;
}

1;
