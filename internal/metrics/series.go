package metrics

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"
)

// series emits samples that share labels.
type series struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s series) with(label, value string) series {
	s.labels = maps.Clone(s.labels)
	s.labels[label] = value
	return s
}

func (s series) gauge(name, help string, value float64) {
	s.emit(name, help, prometheus.GaugeValue, value)
}

func (s series) counter(name, help string, value int64) {
	s.emit(name, help, prometheus.CounterValue, float64(value))
}

func (s series) flag(name, help string, on bool) {
	var value float64
	if on {
		value = 1
	}
	s.gauge(name, help, value)
}

func (s series) emit(name, help string, kind prometheus.ValueType, value float64) {
	desc := prometheus.NewDesc("binsync_"+name, help, nil, s.labels)
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.out <- metric
}
