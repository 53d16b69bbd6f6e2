package APF::Metrics;

# One scrape of apf_metrics. It dies on a line that is malformed or repeated.
#
#     my $metrics = APF::Metrics->scrape($nginx);
#     is $metrics->sum('current_inqueue_requests', priority_level => 'a'), 2;

use v5.36;

use Carp       qw(croak);
use List::Util qw(all sum0);

sub scrape ($class, $nginx, %options) {
    my $response = $nginx->request('/metrics', %options);

    croak '/metrics answered ', $response->status if $response->status != 200;

    return $class->parse($response->body);
}

sub parse ($class, $text) {
    my %samples;

    for my $line (grep { !/^#/ } split /\n/, $text) {
        my ($key, $name, $labels, $value) =
            $line =~ /^((\w+)\{(.*)\}) ([\d.]+)$/
            or croak "malformed sample: $line";

        croak "repeated sample: $line" if $samples{$key};

        $samples{$key} = {
            name   => $name,
            labels => { $labels =~ /(\w+)="([^"]*)"/g },
            value  => $value,
        };
    }

    return bless { text => $text, samples => \%samples }, $class;
}

sub text ($self) {
    return $self->{text};
}

# Each sample's value, by its name and labels as they were written.
sub by_key ($self) {
    my $samples = $self->{samples};

    return { map { $_ => $samples->{$_}{value} } keys %$samples };
}

# Those with these labels. The name may lack either of the module's prefixes.
sub samples ($self, $name, %labels) {
    return grep {
        my $sample = $_;

        $sample->{name} =~ /^(?:apiserver_flowcontrol_|nginx_apf_)?$name$/
            && all { ($sample->{labels}{$_} // q{}) eq $labels{$_} }
            keys %labels;
    } values $self->{samples}->%*;
}

# Their total, or undef if there are none.
sub sum ($self, @selector) {
    my @samples = $self->samples(@selector);

    return @samples ? sum0 map { $_->{value} } @samples : undef;
}

1;
