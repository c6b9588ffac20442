# The real servers that the integration tests run against. Each is unpacked into .tools/, and none is started.

.PHONY: kafka prometheus alertmanager

ALERTMANAGER_DATA := /usr/share/prometheus/alertmanager

kafka: .tools/kafka
prometheus: .tools/prometheus
alertmanager: .tools/alertmanager $(ALERTMANAGER_DATA)/default.tmpl

# Needs Maven and Java 17. Each folder gets its name last, so that the tests never find half of one.
.tools/kafka: tests/kafka/pom.xml
	rm -rf $@ $@.part
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies \
		-DincludeScope=runtime -DoutputDirectory="$(CURDIR)/$@.part"
	mv $@.part $@

# Installing Debian's package would start a server on every interface. From Debian 13, promtool is packaged apart.
.tools/prometheus:
	rm -rf $@.part
	mkdir -p $@.part
	cd $@.part && apt-get download prometheus && dpkg --extract prometheus_*.deb .
	cd $@.part && { test -x usr/bin/promtool || { apt-get download promtool && dpkg --extract promtool_*.deb .; }; }
	mv $@.part/usr/bin $@
	rm -rf $@.part

.tools/alertmanager:
	rm -rf $@.part
	mkdir -p $@.part
	cd $@.part && apt-get download prometheus-alertmanager && dpkg --extract prometheus-alertmanager_*.deb .
	cp $@.part$(ALERTMANAGER_DATA)/*.tmpl $@.part/usr/bin
	mv $@.part/usr/bin $@
	rm -rf $@.part

# Debian's build reads its two built-in templates from this folder alone, so they go there, as root.
$(ALERTMANAGER_DATA)/default.tmpl: | .tools/alertmanager
	$(if $(filter 0,$(shell id -u)),,sudo) install -D --mode 644 --target-directory $(@D) .tools/alertmanager/*.tmpl
