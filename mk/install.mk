# Installing, and the two packages. See docs/installing.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
ZSH_COMPLETIONS ?= $(DATADIR)/zsh/site-functions
INSTALL ?= install

DOCDIR = $(DATADIR)/doc/nestbox
DOCUMENTS = $(wildcard README.md LICENSE) $(shell find docs examples -type f | sort)

.PHONY: install uninstall dist deb

# The one list of what is installed: this calls $(1) with each file's mode, source and destination,
# and $(2) with each link's target and place.
define for_each_installed
$(call $(1),755,$(BUILD)/nestbox,$(BINDIR)/nestbox)
$(call $(1),644,$(BUILD)/libnestbox.a,$(LIBDIR)/libnestbox.a)
$(call $(1),644,$(BUILD)/libnestbox.so,$(LIBDIR)/libnestbox.so.$(VERSION))
$(call $(2),libnestbox.so.$(VERSION),$(LIBDIR)/$(SONAME))
$(call $(2),$(SONAME),$(LIBDIR)/libnestbox.so)
$(call $(1),644,/dev/stdin,$(LIBDIR)/pkgconfig/nestbox.pc,$(PRINT_PKG_CONFIG) |)
$(call $(1),644,$(BUILD)/share/nestbox.1,$(DATADIR)/man/man1/nestbox.1)
$(call $(1),644,$(BUILD)/share/nestbox.bash,$(DATADIR)/bash-completion/completions/nestbox)
$(call $(1),644,$(BUILD)/share/nestbox.zsh,$(ZSH_COMPLETIONS)/_nestbox)
$(call $(1),644,$(BUILD)/share/nestbox.fish,$(DATADIR)/fish/vendor_completions.d/nestbox.fish)
$(foreach file,$(wildcard include/*),$(call $(1),644,$(file),$(INCLUDEDIR)/nestbox/$(notdir $(file))) &&) :
$(foreach file,$(DOCUMENTS),$(call $(1),644,$(file),$(DOCDIR)/$(file)) &&) :
endef

install_file = $(4) $(INSTALL) -D -m $(1) $(2) "$(DESTDIR)$(3)"
install_link = ln -sf $(1) "$(DESTDIR)$(2)"
remove_file = rm -f "$(DESTDIR)$(3)"
remove_link = rm -f "$(DESTDIR)$(2)"

# Our own dependencies are plain flags, so that a host needs their development packages only to link
# statically. The file is written as it is installed, since PREFIX may differ from the build's.
escape_spaces = $(subst $() ,\ ,$(1))
under_prefix = $(call escape_spaces,$(subst ^,,$(subst ^$(PREFIX)/,$${prefix}/,^$(1))))
PRINT_PKG_CONFIG = printf '%s\n' \
  'prefix=$(call escape_spaces,$(PREFIX))' \
  'libdir=$(call under_prefix,$(LIBDIR))' \
  'includedir=$(call under_prefix,$(INCLUDEDIR))' '' \
  'Name: nestbox' \
  'Description: A Wren VM that you can look inside' \
  'Version: $(VERSION)' \
  'Cflags: -I$${includedir}/nestbox' \
  'Libs: -L$${libdir} -lnestbox' \
  'Libs.private: $(strip $(shell $(PKG_CONFIG) --static --libs $(PACKAGES))) -lm -ldl -pthread'

# The loader finds a library in one of its own folders only once its cache knows of it.
UPDATE_LOADER_CACHE = PATH="$$PATH:/sbin"; \
  if [ -z "$(DESTDIR)" ] && ldconfig -vNX 2>/dev/null | grep -q "^$(LIBDIR):"; then \
    ldconfig || echo "Run ldconfig as root, so that programs find libnestbox." >&2; \
  fi

install: all ## Install under PREFIX (/usr/local), staged in DESTDIR if that is set
	@case "$(PREFIX)" in /*) ;; *) echo "PREFIX must be an absolute path." >&2; exit 1;; esac
	@$(call for_each_installed,install_file,install_link)
	@$(UPDATE_LOADER_CACHE)
	@echo "Installed nestbox $(VERSION) in $(DESTDIR)$(PREFIX)."

uninstall: ## Remove what `make install` put there
	@$(call for_each_installed,remove_file,remove_link)
	@for folder in "$(DESTDIR)$(INCLUDEDIR)/nestbox" "$(DESTDIR)$(DOCDIR)"; do \
	  [ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; \
	done
	@$(UPDATE_LOADER_CACHE)

# The tarball. In a checkout it holds what git tracks, and elsewhere all but what was built.

TARBALL := $(BUILD)/nestbox-$(VERSION).tar.gz
LIST_SOURCES = $(if $(wildcard .git),git ls-files -z,find . -mindepth 1 \
  \( -path ./build -o -path ./$(BUILD) -o -name __pycache__ -o -name node_modules \) -prune \
  -o ! -type d -printf '%P\0')

dist: ## Make a source tarball in build/
	@mkdir -p $(BUILD)
	$(LIST_SOURCES) > $(BUILD)/dist-files
	LC_ALL=C sort -z $(BUILD)/dist-files | tar --create --gzip --file $(TARBALL).part \
	  --owner=0 --group=0 --numeric-owner --mode=go-w --transform 's,^,nestbox-$(VERSION)/,S' \
	  --null --files-from -
	mv $(TARBALL).part $(TARBALL)

# The Debian package. dpkg's tools expect to run beside a folder named debian.

DEB_MAINTAINER ?= nestbox project <root@localhost>
DEB_WORK := $(BUILD)/deb
DEB_ROOT := $(DEB_WORK)/debian/nestbox
DEB_LIBDIR = /usr/lib/$(shell dpkg-architecture -qDEB_HOST_MULTIARCH)
DEB_LIBRARY = $(DEB_LIBDIR)/libnestbox.so.$(VERSION)

deb: all ## Make a Debian package in build/
	rm -rf $(DEB_WORK)
	umask 022 && $(MAKE) install DESTDIR="$(abspath $(DEB_ROOT))" PREFIX=/usr LIBDIR=$(DEB_LIBDIR) \
	  ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	strip --strip-debug $(DEB_ROOT)/usr/bin/nestbox $(DEB_ROOT)$(DEB_LIBRARY) \
	  $(DEB_ROOT)$(DEB_LIBDIR)/libnestbox.a
	gzip -9n $(DEB_ROOT)/usr/share/man/man1/nestbox.1
	mv $(DEB_ROOT)/usr/share/doc/nestbox/LICENSE $(DEB_ROOT)/usr/share/doc/nestbox/copyright
	$(INSTALL) -d -m 755 $(DEB_ROOT)/DEBIAN
	echo 'activate-noawait ldconfig' > $(DEB_ROOT)/DEBIAN/triggers
	echo '$(subst .so., ,$(SONAME)) nestbox (>= $(VERSION))' > $(DEB_ROOT)/DEBIAN/shlibs
	sed 's/@MAINTAINER@/$(DEB_MAINTAINER)/' packaging/control.in > $(DEB_WORK)/debian/control
	printf 'nestbox (%s) unstable; urgency=low\n\n  * Built from source.\n\n -- %s  %s\n' \
	  $(VERSION) '$(DEB_MAINTAINER)' "$$(date -R)" > $(DEB_WORK)/debian/changelog
	cd $(DEB_WORK) && dpkg-shlibdeps debian/nestbox/usr/bin/nestbox debian/nestbox$(DEB_LIBRARY)
	cd $(DEB_WORK) && dpkg-gencontrol -Pdebian/nestbox
	dpkg-deb --root-owner-group --build $(DEB_ROOT) $(BUILD)
